#include "Frontend/Memory/Layouts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecordLayout.h>

namespace looplift::frontend {

using namespace clang;

const ir::Field *Layout::numberAt(long offset) const {
  const std::vector<ir::Field> &fields = type.record ? type.record->fields : numbers;
  const auto found = std::ranges::find_if(fields, [&](const ir::Field &field) {
    return offset == field.offset ||
           offset == field.offset + field.type.bytes - field.type.part().bytes;
  });
  return found == fields.end() ? nullptr : &*found;
}

std::optional<ir::Type> Layouts::numberType(QualType type) const {
  if (type->isBooleanType()) return ir::boolType;
  if (type->isFloat16Type()) return ir::float16Type;
  if (type->isBFloat16Type()) return ir::bfloat16Type;
  if (type->isSpecificBuiltinType(BuiltinType::Float)) return ir::floatType;
  if (type->isSpecificBuiltinType(BuiltinType::Double)) return ir::doubleType;
  if (const auto *complex = type->getAs<ComplexType>()) {
    const auto part = numberType(complex->getElementType());
    return part == ir::floatType || part == ir::doubleType ? std::optional(part->complex())
                                                           : std::nullopt;
  }
  if (!type->isIntegralOrEnumerationType() || type->isBitIntType()) return std::nullopt;
  const long bytes = context_.getTypeSizeInChars(type).getQuantity();
  if (bytes > 8) return std::nullopt;
  using Kind = ir::Type::Kind;
  return ir::Type{type->isSignedIntegerOrEnumerationType() ? Kind::Signed : Kind::Unsigned, bytes};
}

std::optional<ir::Type> Layouts::storedType(QualType type) const {
  const RecordDecl *record = type->getAsRecordDecl();
  const bool wraps = record && record->isInStdNamespace() && record->getName() == "complex" &&
                     record->getNumFields() == 1;
  return numberType(wraps ? record->field_begin()->getType() : type);
}

const Layout &Layouts::elementOf(QualType type) {
  const QualType element = context_.getBaseElementType(type);
  const auto [entry, added] = layouts_.try_emplace(element.getCanonicalType().getTypePtr());
  Layout &layout = entry->second;
  if (!added) return layout;
  if (element->isIncompleteType() || element->isFunctionType()) {
    layout.complete = false;
    return layout;
  }
  layout.bytes = context_.getTypeSizeInChars(element).getQuantity();
  flatten(element, "", 0, layout);
  std::ranges::sort(layout.numbers, {}, &ir::Field::offset);
  if (const auto number = storedType(element)) {
    layout.type = *number;
  } else if (element->isVectorType() && layout.complete) {
    ir::Record *record = region_.addRecord();
    *record = {"Lanes", layout.bytes, layout.numbers};
    layout.type = {ir::Type::Kind::Record, layout.bytes, record};
  } else if (const RecordDecl *declaration = element->getAsRecordDecl()) {
    const TypedefNameDecl *alias = declaration->getTypedefNameForAnonDecl();
    ir::Record *record = region_.addRecord();
    *record = {alias ? alias->getNameAsString() : declaration->getNameAsString(), layout.bytes,
               layout.numbers};
    layout.type = {ir::Type::Kind::Record, layout.bytes, record};
  }
  return layout;
}

long Layouts::countOf(QualType type) const {
  const ConstantArrayType *array = context_.getAsConstantArrayType(type);
  return array ? static_cast<long>(context_.getConstantArrayElementCount(array)) : 1;
}

long Layouts::offsetOf(const FieldDecl &field) const {
  return static_cast<long>(context_.getFieldOffset(&field) / context_.getCharWidth());
}

long Layouts::offsetOf(const CXXRecordDecl &base, const CXXRecordDecl &derived) const {
  return context_.getASTRecordLayout(&derived).getBaseClassOffset(&base).getQuantity();
}

/// Its first member stands for it, if that has a number in every byte.
void Layouts::flattenUnion(const RecordDecl &record, const std::string &name, long offset,
                           Layout &layout) {
  Layout first{.bytes = layout.bytes};
  const FieldDecl *member = record.field_empty() ? nullptr : *record.field_begin();
  if (member && !member->isBitField())
    flatten(member->getType(), name + (name.empty() ? "" : "_") + member->getNameAsString(), offset,
            first);
  long bytes = 0;
  for (const ir::Field &field : first.numbers)
    bytes += field.type == ir::boolType || field.type.isHalf() ? 0 : field.count * field.type.bytes;
  const auto isAlike = [&](const FieldDecl *other) { return !other->getType()->isPointerType(); };
  if (bytes == context_.getASTRecordLayout(&record).getSize().getQuantity() &&
      llvm::all_of(record.fields(), isAlike))
    llvm::append_range(layout.numbers, first.numbers);
  else
    layout.complete = false;
}

void Layouts::flatten(QualType type, const std::string &name, long offset, Layout &layout) {
  constexpr long mostNestedStructs = 64;
  const QualType element = context_.getBaseElementType(type);
  const long count = countOf(type);
  const auto number = storedType(element);
  const RecordDecl *record = type->getAsRecordDecl();
  const auto *cxxRecord = type->getAsCXXRecordDecl();
  if (type->isPointerType() || type->isReferenceType()) {
    layout.pointers.push_back({name, ir::longType, offset});
  } else if (number && !type->isIncompleteArrayType() && offset % number->part().bytes == 0 &&
             layout.bytes % number->part().bytes == 0) {
    layout.numbers.push_back({name, *number, offset, count});
  } else if (const auto *vector = type->getAs<VectorType>(); vector && !type->isExtVectorType()) {
    flatten(context_.getConstantArrayType(vector->getElementType(),
                                          llvm::APInt(64, vector->getNumElements()), nullptr,
                                          ArraySizeModifier::Normal, 0),
            name.empty() ? "lane" : name, offset, layout);
  } else if (type->isConstantArrayType() && count <= mostNestedStructs) {
    const long bytes = context_.getTypeSizeInChars(element).getQuantity();
    for (long at = 0; at < count; ++at)
      flatten(element, name + std::to_string(at), offset + at * bytes, layout);
  } else if (record && record->isUnion()) {
    flattenUnion(*record, name, offset, layout);
  } else if (record && (!cxxRecord || cxxRecord->getNumVBases() == 0)) {
    const bool isClosure = cxxRecord && cxxRecord->isLambda();
    layout.holdsClosure |= isClosure && !record->field_empty();
    if (cxxRecord)
      for (const CXXBaseSpecifier &base : cxxRecord->bases())
        flatten(base.getType(), name,
                offset + offsetOf(*base.getType()->getAsCXXRecordDecl(), *cxxRecord), layout);
    for (const FieldDecl *field : record->fields()) {
      if (field->isBitField())
        layout.complete = false;
      else
        flatten(field->getType(),
                name + (name.empty() || field->getName().empty() ? "" : "_") +
                    field->getNameAsString(),
                offset + offsetOf(*field), layout);
    }
  } else {
    layout.complete = false;
  }
}

} // namespace looplift::frontend
