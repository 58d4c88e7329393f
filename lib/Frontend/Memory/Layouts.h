// The user's types as the IR sees them.
#pragma once

#include "IR/Region.h"

#include <clang/AST/Type.h>

namespace looplift::frontend {

/// A type taken apart into numbers and pointers.
struct Layout {
  std::string name;
  ir::Type type = ir::opaqueType;
  long bytes = 1;
  /// A number is its own only field.
  std::vector<ir::Field> numbers;
  /// Their types mean nothing.
  std::vector<ir::Field> pointers;
  /// False if part of it, such as a union or a bit-field, is in neither list.
  bool complete = true;
  /// It is a lambda with captures, or holds one.
  bool holdsClosure = false;

  bool isNumber() const { return type.kind != ir::Type::Kind::Record; }
  /// A complex number is also at the offset of its imaginary part.
  const ir::Field *numberAt(long offset) const;
};

class Layouts {
public:
  Layouts(clang::ASTContext &context, ir::Region &region) : context_(context), region_(region) {}

  /// Null unless it is a number that kernels can compute with.
  std::optional<ir::Type> numberType(clang::QualType type) const;
  /// The layout of a type or, for an array, of its innermost element.
  const Layout &elementOf(clang::QualType type);
  /// The innermost elements in an array of fixed size; 1 for any other type.
  long countOf(clang::QualType type) const;
  long offsetOf(const clang::FieldDecl &field) const;
  long offsetOf(const clang::CXXRecordDecl &base, const clang::CXXRecordDecl &derived) const;

private:
  /// As `numberType`, and for std::complex too.
  std::optional<ir::Type> storedType(clang::QualType type) const;
  void flattenUnion(const clang::RecordDecl &record, const std::string &name, long offset,
                    Layout &layout);
  void flatten(clang::QualType type, const std::string &name, long offset, Layout &layout);

  clang::ASTContext &context_;
  ir::Region &region_;
  std::map<const clang::Type *, Layout> layouts_;
};

} // namespace looplift::frontend
