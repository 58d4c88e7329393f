// The types of values and of array elements. The front end resolves a pointer to an array and a
// subscript, or else makes it a `long` that holds a host address.
#pragma once

#include <string>
#include <vector>

namespace looplift::ir {

struct Record;

struct Type {
  enum class Kind { Bool, Signed, Unsigned, Real, Complex, Record };

  Kind kind = Kind::Signed;
  long bytes = 8;
  const Record *record = nullptr;
  /// Tells bfloat16 from _Float16.
  bool isBFloat = false;

  bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  bool isUnsigned() const { return kind == Kind::Unsigned; }
  bool isReal() const { return kind == Kind::Real; }
  /// A pair of floats or doubles.
  bool isComplex() const { return kind == Kind::Complex; }
  bool isFloating() const { return isReal() || isComplex(); }
  /// The type itself, unless it is complex.
  Type part() const { return isComplex() ? Type{Kind::Real, bytes / 2} : *this; }
  Type complex() const { return {Kind::Complex, 2 * bytes}; }
  /// Only for storage: arithmetic is in float.
  bool isHalf() const { return isReal() && bytes == 2; }
  bool operator==(const Type &) const = default;
};

inline constexpr Type boolType{Type::Kind::Bool, 1};
inline constexpr Type intType{Type::Kind::Signed, 4};
inline constexpr Type longType{Type::Kind::Signed, 8};
inline constexpr Type float16Type{Type::Kind::Real, 2};
inline constexpr Type bfloat16Type{Type::Kind::Real, 2, nullptr, true};
inline constexpr Type floatType{Type::Kind::Real, 4};
inline constexpr Type doubleType{Type::Kind::Real, 8};
/// The element of memory that only the launcher looks into.
inline constexpr Type opaqueType{Type::Kind::Record, 1};

/// A number, or an array of numbers, at any depth in a struct.
struct Field {
  std::string name;
  Type type;
  long offset = 0;
  long count = 1;
};

struct Record {
  std::string name;
  long bytes = 0;
  /// In order of offset. Pointers and whatever else kernels cannot use are left out.
  std::vector<Field> fields;
};

} // namespace looplift::ir
