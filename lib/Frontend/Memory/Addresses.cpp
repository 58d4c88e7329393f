// What a general region does with the pointers and objects that it cannot resolve.
#include "Frontend/Memory/Memory.h"

#include "IR/Text/Syntax.h"

namespace looplift::frontend {

using namespace ir;

void Memory::makeGeneral() {
  static const Layout byteLayout{.numbers = {}};
  addresses_ = {.name = "memory", .element = &byteLayout, .array = region_.addressSpace};
  if (region_.addressSpace) return;
  Record *types = region_.addRecord();
  *types = {"any", 1};
  for (const auto &[name, type] : typeNames)
    if (type != opaqueType)
      types->fields.push_back({std::string(name), type, std::ssize(types->fields)});
  addresses_.array = region_.addressSpace =
      region_.addArray("memory", {Type::Kind::Record, 1, types}, Variable::Kind::AddressSpace);
}

Place Memory::at(const Expr &address) { return {&addresses_, convert(address, longType)}; }

Expr Memory::addressOf(const Place &place, long innerBytes) {
  if (!isGeneral()) refuse("varying-pointer", "it uses a pointer as a number");
  if (!place.object) return integer(place.offset);
  const Object &object = *place.object;
  if (object.function) return addressOfFunction(*object.function);
  if (object.element->holdsClosure && object.array && !isByAddress(place))
    refuse("unknown-call",
           "it passes on a lambda from outside, which compilers lay out as they like");
  const Field *field = object.element->numberAt(place.offset);
  Expr offset = place.index * integer(object.element->bytes) + integer(place.offset) +
                place.inner * integer(innerBytes == 0 && field ? field->type.bytes : innerBytes);
  if (isByAddress(place)) return offset;
  if (object.array) return distance(object.array, nullptr) + offset;
  if (object.numbers.contains(0) && object.numbers.at(0)->kind == Variable::Kind::Table)
    return ir::addressOf(object.numbers.at(0)) + offset;
  note("addressed " + object.key);
  return integer(0);
}

Expr Memory::byAddress(const Place &place, Type type) {
  const std::vector<Field> &fields = region_.addressSpace->type.record->fields;
  return element(region_.addressSpace, {addressOf(place, type.bytes), integer(0)},
                 &*std::ranges::find(fields, type, &Field::type));
}

Place Memory::addAddressed(const std::string &name, long bytes) {
  Variable *words = region_.addArray(name, longType, Variable::Kind::Private);
  words->count = integer(std::max((bytes + longType.bytes - 1) / longType.bytes, 1L));
  emit(declare(words, {}, locate()));
  return at(ir::addressOf(words));
}

Expr Memory::call(std::string function, std::vector<Expr> arguments, std::optional<Type> type) {
  Variable *result =
      type ? region_.addScalar(function.substr(0, function.rfind('.')) + "_result", *type)
           : nullptr;
  emit(Call{locate(), std::move(function), std::move(arguments), result, region_.addressSpace});
  return result ? freeze(use(result), result->name) : Expr();
}

void Memory::keepInMemory(const Variable *scalar) {
  const auto found = sources_.find(scalar);
  if (found == sources_.end()) return;
  note("addressed " + found->second);
  note("indexed " + found->second);
}

} // namespace looplift::frontend
