#include "Host/Library.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Path.h>

using namespace clang;

namespace looplift::host {
namespace {

/// `words` are separated by single spaces.
bool isOneOf(StringRef name, StringRef words) {
  return !name.empty() && llvm::is_contained(llvm::split(words, ' '), name);
}

bool isInLibraryNamespace(const Decl &declaration) {
  const NamespaceDecl *outermost = nullptr;
  for (const DeclContext *scope = declaration.getDeclContext(); scope; scope = scope->getParent())
    if (const auto *space = dyn_cast<NamespaceDecl>(scope)) outermost = space;
  return outermost && isOneOf(outermost->getName(), "std __gnu_cxx __cxxabiv1 __pstl");
}

bool isCLibraryHeader(StringRef path) {
  const StringRef folder = llvm::sys::path::filename(llvm::sys::path::parent_path(path));
  const StringRef name = llvm::sys::path::stem(path);
  return path.contains("/c++/") || path.contains("/clang/") || path.contains("/gcc/") ||
         isOneOf(folder, "bits sys arpa netinet") ||
         (folder == "include" &&
          isOneOf(name,
                  "alloca assert byteswap complex ctype dirent dlfcn endian err errno error "
                  "execinfo fcntl fenv fnmatch getopt glob grp iconv inttypes langinfo libgen "
                  "libintl locale malloc math netdb poll pthread pwd regex sched search "
                  "semaphore setjmp signal stdio stdlib string strings syslog termios "
                  "threads time uchar unistd utime wchar wctype"));
}

const CXXMethodDecl *methodOf(const Call &call) {
  return dyn_cast_or_null<CXXMethodDecl>(call.callee);
}

StringRef classOf(const Call &call) {
  const CXXMethodDecl *method = methodOf(call);
  return method && method->getParent()->getIdentifier() ? method->getParent()->getName() : "";
}

bool isIterator(QualType type) {
  const StringRef name = libraryClass(type);
  return (name.contains("iterator") || name == "__wrap_iter") && !name.contains("insert") &&
         !name.contains("stream");
}

bool isContainer(QualType type) {
  return ownsBlock(type) ||
         isOneOf(libraryClass(type), "array deque list forward_list map multimap set multiset "
                                     "unordered_map unordered_multimap unordered_set "
                                     "unordered_multiset initializer_list");
}

bool isHandle(QualType type) { return isIterator(type) || isPointerLike(type); }

QualType objectType(const Expr &object) {
  return object.getType()->isPointerType() ? object.getType()->getPointeeType() : object.getType();
}

QualType firstTemplateArgument(QualType type) {
  const auto *instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!instance || instance->getTemplateArgs().size() == 0) return {};
  const TemplateArgument &first = instance->getTemplateArgs()[0];
  return first.getKind() == TemplateArgument::Type ? first.getAsType() : QualType();
}

struct Part {
  QualType type;
  long offset;
};

std::vector<Part> partsOf(QualType type, const ASTContext &context) {
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !record->getDefinition() || record->isInvalidDecl()) return {};
  record = record->getDefinition();
  const ASTRecordLayout &layout = context.getASTRecordLayout(record);
  std::vector<Part> parts;
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier &base : derived->bases()) {
      const CXXRecordDecl *decl = base.getType()->getAsCXXRecordDecl();
      parts.push_back({base.getType(), (base.isVirtual() ? layout.getVBaseClassOffset(decl)
                                                         : layout.getBaseClassOffset(decl))
                                           .getQuantity()});
    }
  for (const FieldDecl *field : record->fields())
    parts.push_back({field->getType(), static_cast<long>(context.getFieldOffset(field) / 8)});
  return parts;
}

std::optional<Part> firstPointer(QualType type, const ASTContext &context) {
  if (type->isPointerType()) return Part{type, 0};
  for (const Part &part : partsOf(type, context))
    if (const auto inner = firstPointer(part.type, context))
      if (!inner->type->isFunctionPointerType() && !isHostOnly(inner->type->getPointeeType()))
        return Part{inner->type, part.offset + inner->offset};
  return std::nullopt;
}

/// Finds the blocks that an object leads to.
class Reach {
public:
  explicit Reach(const ASTContext &context) : context_(context) {}

  bool visit(QualType type, bool copying, std::vector<long> path, long offset) {
    if (isHostOnly(type) || !holdsPointers(type)) return true;
    if (type->isArrayType()) return !ownsMemory(context_.getBaseElementType(type));
    if (isOneOf(libraryClass(type), "unique_ptr shared_ptr weak_ptr")) return true;
    if (ownsBlock(type) || isPointerLike(type) || type->isReferenceType()) {
      if (copying && !ownsBlock(type)) return true;
      const auto pointer = type->isReferenceType() ? Part{type, 0} : firstPointer(type, context_);
      if (!pointer) return true;
      const QualType element = pointer->type->getPointeeType();
      if (element->isFunctionType() || isHostOnly(element)) return true;
      path.push_back(offset + pointer->offset);
      blocks.push_back({path, element.isConstQualified()});
      return type->isReferenceType() ? visit(element, true, path, 0) : !ownsMemory(element);
    }
    if (isContainer(type) && libraryClass(type) != "array")
      return hasSmallNodes(type, context_) && !ownsMemory(type, false);
    if (isIterator(type))
      return copying || (hasSmallNodes(type, context_) && !ownsMemory(type, false));
    // Library code copies the pointers in the user's classes, and never follows them.
    const bool opaque = copying || libraryClass(type).empty();
    return llvm::all_of(partsOf(type, context_), [&](const Part &part) {
      const bool inserts = libraryClass(type).contains("insert_iterator") && !copying;
      const QualType target = inserts && part.type->isPointerType()
                                  ? context_.getLValueReferenceType(part.type->getPointeeType())
                                  : part.type;
      return visit(target, opaque, path, offset + part.offset);
    });
  }

  std::vector<Block> blocks;

private:
  /// Copying an object reads a block elsewhere. Strings inside containers are taken for text.
  bool ownsMemory(QualType type, bool countItself = true, int depth = 0) const {
    constexpr int deepest = 8;
    type = context_.getBaseElementType(type);
    if (!type->isRecordType() || isHostOnly(type) || libraryClass(type) == "basic_string")
      return false;
    if (depth == deepest || (countItself && ownsBlock(type))) return true;
    if (!isContainer(type) && (countItself || !isIterator(type)))
      return llvm::any_of(partsOf(type, context_),
                          [&](const Part &part) { return ownsMemory(part.type, true, depth + 1); });
    const auto *instance = cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
    return llvm::any_of(instance->getTemplateArgs().asArray(), [&](const TemplateArgument &each) {
      return each.getKind() == TemplateArgument::Type &&
             ownsMemory(each.getAsType(), true, depth + 1);
    });
  }

  const ASTContext &context_;
};

long bytesOfMpiType(const Expr &datatype, const ASTContext &context) {
  const SourceLocation start = datatype.getBeginLoc();
  if (!start.isMacroID()) return 0;
  const SourceManager &sources = context.getSourceManager();
  const StringRef text = Lexer::getSourceText(sources.getExpansionRange(datatype.getSourceRange()),
                                              sources, context.getLangOpts());
  return llvm::StringSwitch<long>(text)
      .Cases({"MPI_BYTE", "MPI_CHAR", "MPI_UNSIGNED_CHAR"}, 1)
      .Cases({"MPI_INT", "MPI_UNSIGNED", "MPI_FLOAT", "MPI_INT32_T"}, 4)
      .Cases({"MPI_DOUBLE", "MPI_LONG", "MPI_UNSIGNED_LONG", "MPI_LONG_LONG", "MPI_INT64_T"}, 8)
      .Default(0);
}

const CXXMethodDecl *finalOverrider(const CXXMethodDecl &method, const Expr &object) {
  return method.isVirtual() ? method.getDevirtualizedMethod(&object, false) : &method;
}

} // namespace

StringRef Call::name() const {
  StringRef name = callee && callee->getIdentifier() ? callee->getName() : "";
  name.consume_front("__builtin_");
  return name;
}

const Expr *Call::subject() const {
  if (object) return object;
  return arguments.empty() ? nullptr : arguments.front();
}

std::optional<Call> asCall(const Stmt *statement) {
  if (const auto *construction = dyn_cast<CXXConstructExpr>(statement))
    return Call{construction->getConstructor(),
                nullptr,
                {construction->getArgs(), construction->getNumArgs()}};
  if (const auto *inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement))
    return Call{inherited->getConstructor()};
  if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(statement))
    return Call{temporary->getTemporary()->getDestructor()};
  if (const auto *deletion = dyn_cast<CXXDeleteExpr>(statement)) {
    const CXXRecordDecl *record = deletion->getDestroyedType()->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || record->hasTrivialDestructor()) return std::nullopt;
    const CXXDestructorDecl *destructor = record->getDestructor();
    return Call{destructor,
                deletion->getArgument(),
                {},
                destructor->isVirtual() && !deletion->isArrayForm()};
  }
  const auto *expression = dyn_cast<CallExpr>(statement);
  if (!expression || isa<CXXPseudoDestructorExpr>(expression->getCallee()->IgnoreParens()))
    return std::nullopt;
  Call call{
      expression->getDirectCallee(), nullptr, {expression->getArgs(), expression->getNumArgs()}};
  const CXXMethodDecl *method = methodOf(call);
  if (!call.callee) call.object = expression->getCallee();
  if (!method || !method->isImplicitObjectMemberFunction()) return call;

  const auto *member = dyn_cast<MemberExpr>(expression->getCallee()->IgnoreParens());
  if (isa<CXXOperatorCallExpr>(expression)) {
    call.object = call.arguments.front();
    call.arguments = call.arguments.drop_front();
  } else if (member) {
    call.object = member->getBase();
  }
  if (!call.object || (member && member->hasQualifier())) return call;
  if (const CXXMethodDecl *known = finalOverrider(*method, *call.object))
    call.callee = known;
  else
    call.isVirtual = true;
  return call;
}

bool isModelled(const FunctionDecl &function) {
  const FunctionDecl *definition = function.getDefinition();
  if (function.isDefaulted() || (definition && definition->isDefaulted())) return true;
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
    if (constructor->isInheritingConstructor()) return true;
  if (const auto *method = dyn_cast<CXXMethodDecl>(&function))
    if (method->getParent()->isLambda() && isa<CXXConversionDecl>(method)) return true;
  const SourceManager &sources = function.getASTContext().getSourceManager();
  const auto isSystem = [&](const FunctionDecl &declaration) {
    return sources.isInSystemHeader(sources.getExpansionLoc(declaration.getLocation()));
  };
  const FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  if (definition && !isSystem(pattern ? *pattern : *definition)) return false;

  const StringRef name = function.getIdentifier() ? function.getName() : "";
  // These run code, or touch memory, that their arguments do not show.
  if (isOneOf(name, "readv writev preadv pwritev sendmsg recvmsg ioctl syscall swapcontext "
                    "setcontext MPI_Start MPI_Startall") ||
      name.starts_with("MPI_Win_"))
    return false;
  if (function.getBuiltinID() != 0 || function.isReplaceableGlobalAllocationFunction() ||
      isInLibraryNamespace(function))
    return true;
  if (function.isExternC() &&
      (name.starts_with("MPI_") || name.starts_with("omp_") || name.starts_with("acc_")))
    return true;
  return llvm::any_of(function.redecls(), [&](const FunctionDecl *declaration) {
    const SourceLocation place = sources.getExpansionLoc(declaration->getLocation());
    return isSystem(*declaration) && isCLibraryHeader(sources.getFilename(place));
  });
}

bool isPureAccessor(const Call &call) {
  const Expr *subject = call.subject();
  if (!call.callee || !subject || !isInLibraryNamespace(*call.callee)) return false;
  if (!call.object && call.arguments.size() == 1 &&
      isOneOf(call.name(), "move forward addressof as_const get"))
    return true;
  const QualType type = call.object ? objectType(*subject) : subject->getType();
  const bool isHandleOrBase = isHandle(type) || libraryClass(type).starts_with("__shared_ptr");
  if (!isContainer(type) && !isHandleOrBase && !type->isArrayType()) return false;
  if (isOneOf(call.name(),
              "size ssize length empty capacity data c_str begin end cbegin cend "
              "rbegin rend front back get base distance next prev subspan first last") ||
      isa<CXXConversionDecl>(call.callee))
    return true;
  const bool indexed =
      ownsBlock(type) || isHandleOrBase || isOneOf(libraryClass(type), "array deque");
  if (call.name() == "at") return indexed;
  switch (call.callee->getOverloadedOperator()) {
  case OO_Subscript: return indexed && call.arguments.front()->getType()->isIntegerType();
  case OO_Star:
  case OO_Arrow:
  case OO_Plus:
  case OO_Minus:
  case OO_EqualEqual:
  case OO_ExclaimEqual:
  case OO_Less:
  case OO_LessEqual:
  case OO_Greater:
  case OO_GreaterEqual: return isHandleOrBase && libraryClass(type) != "basic_string_view";
  default: return false;
  }
}

bool isShallow(const Call &call) {
  if (isPureAccessor(call) || isa<CXXDestructorDecl>(call.callee)) return true;
  if (isOneOf(call.name(), "free munmap realloc prefetch assume_aligned constant_p object_size "
                           "madvise va_start va_end va_copy") ||
      call.callee->isReplaceableGlobalAllocationFunction())
    return true;
  const CXXMethodDecl *method = methodOf(call);
  if (!method) return call.name() == "swap" || call.name() == "advance";
  const QualType type = method->getASTContext().getCanonicalTagType(method->getParent());
  const auto *constructor = dyn_cast<CXXConstructorDecl>(method);
  if ((constructor && constructor->isMoveConstructor()) || method->isMoveAssignmentOperator())
    return isInLibraryNamespace(*method) || method->isTrivial();
  return (isHandle(type) && (constructor || libraryClass(type) != "basic_string_view")) ||
         (isContainer(type) && isOneOf(call.name(), "swap clear pop_back"));
}

bool onlyResizes(const Call &call) {
  return call.object && ownsBlock(objectType(*call.object)) &&
         isOneOf(call.name(), "push_back emplace_back pop_back resize reserve clear assign append "
                              "shrink_to_fit");
}

bool onlyReads(const Call &call, unsigned argument) {
  const StringRef name = call.name();
  if (isOneOf(name,
              "accumulate reduce inner_product transform_reduce max_element min_element "
              "minmax_element count count_if find find_if all_of any_of none_of equal "
              "mismatch is_sorted lower_bound upper_bound binary_search printf fprintf "
              "assign insert emplace emplace_back make_pair make_unique make_shared value_or") ||
      (isa<CXXConstructorDecl>(call.callee) &&
       isOneOf(classOf(call), "vector basic_string pair optional")))
    return true;
  if (isOneOf(name, "copy copy_if transform partial_sum inclusive_scan exclusive_scan"))
    return argument < 2;
  return isOneOf(name, "sprintf snprintf") && argument > 0;
}

bool allocates(const Call &call) {
  return isOneOf(call.name(),
                 "malloc calloc realloc aligned_alloc memalign strdup make_unique make_shared") ||
         call.callee->isReplaceableGlobalAllocationFunction();
}

bool returnsLibraryMemory(const Call &call) {
  return isOneOf(call.name(),
                 "alloca getenv strerror __errno_location __ctype_b_loc "
                 "__ctype_tolower_loc __ctype_toupper_loc localeconv localtime gmtime ctime what");
}

bool searches(const Call &call) {
  return isOneOf(call.name(), "max_element min_element find find_if lower_bound upper_bound memchr "
                              "memcpy memmove memset strchr strrchr strstr strpbrk strcpy strcat");
}

bool callsStored(const Call &call) {
  return call.object && call.callee && call.callee->getOverloadedOperator() == OO_Call &&
         libraryClass(objectType(*call.object)) == "function";
}

bool readsClock(const Call &call) {
  return isOneOf(call.name(), "time clock clock_gettime gettimeofday timespec_get times getrusage "
                              "omp_get_wtime MPI_Wtime __rdtsc ia32_rdtsc") ||
         (call.name() == "now" && classOf(call).ends_with("clock"));
}

bool jumps(const Call &call) { return isOneOf(call.name(), "longjmp _longjmp siglongjmp"); }

bool synchronises(const Call &call) {
  for (const char *prefix : {"pthread_", "sem_", "thrd_", "mtx_", "cnd_", "__sync_", "omp_set_lock",
                             "omp_test_lock", "omp_set_nest_lock", "_M_futex_wait"})
    if (call.name().starts_with(prefix)) return true;
  return isOneOf(classOf(call), "thread jthread condition_variable");
}

bool onlyForwards(const Call &call) {
  return call.redirected || isa<CXXDestructorDecl>(call.callee) ||
         isOneOf(call.name(), "make_unique make_shared invoke apply visit reset");
}

std::optional<BufferSize> bufferSize(const Call &call, unsigned argument,
                                     const ASTContext &context) {
  const auto arguments = call.arguments;
  const StringRef name = call.name();
  if (arguments.size() == 2 && argument == 0 && isOneOf(name, "read write") && call.object)
    return BufferSize{{arguments[1]}, *sizeOf(objectType(*arguments[0]), context)};
  if (arguments.size() < 3 || call.object) return std::nullopt;
  if (isOneOf(name, "memcpy memmove memset memcmp") ||
      (isOneOf(name, "read write pread pwrite") && argument == 1))
    return BufferSize{{arguments[2]}};
  if (isOneOf(name, "fread fwrite qsort") && argument == 0)
    return BufferSize{{arguments[1], arguments[2]}};

  unsigned count = 0;
  if (isOneOf(name, "MPI_Send MPI_Ssend MPI_Isend MPI_Issend MPI_Recv MPI_Irecv MPI_Bcast "
                    "MPI_Sendrecv") &&
      (argument == 0 || (name == "MPI_Sendrecv" && argument == 5)))
    count = argument + 1;
  else if (isOneOf(name, "MPI_Reduce MPI_Allreduce") && argument < 2)
    count = 2;
  if (count == 0 || count + 1 >= arguments.size()) return std::nullopt;
  const long unit = bytesOfMpiType(*arguments[count + 1], context);
  if (unit == 0) return std::nullopt;
  return BufferSize{{arguments[count]}, unit};
}

StringRef libraryClass(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record && record->getIdentifier() && isInLibraryNamespace(*record) ? record->getName()
                                                                            : "";
}

bool isPointerLike(QualType type) {
  const StringRef name = libraryClass(type);
  if (isOneOf(name, "reverse_iterator move_iterator"))
    return isPointerLike(firstTemplateArgument(type));
  return type->isPointerType() ||
         isOneOf(name,
                 "__normal_iterator __wrap_iter span basic_string_view unique_ptr shared_ptr");
}

bool ownsBlock(QualType type) {
  return isOneOf(libraryClass(type), "vector valarray basic_string");
}

std::optional<long> pointerOffset(QualType type, const ASTContext &context) {
  if (!isPointerLike(type) && !ownsBlock(type)) return std::nullopt;
  const auto pointer = firstPointer(type, context);
  return pointer ? std::optional(pointer->offset) : std::nullopt;
}

bool holdsPointers(QualType type) {
  const Type *element = type->getBaseElementTypeUnsafe();
  const RecordDecl *record = element->getAsRecordDecl();
  if (!record) return element->isPointerType() || element->isReferenceType();
  return !record->getDefinition() ||
         llvm::any_of(partsOf(QualType(element, 0), record->getASTContext()),
                      [](const Part &part) { return holdsPointers(part.type); });
}

bool hasSmallNodes(QualType type, const ASTContext &context) {
  const StringRef name = libraryClass(type);
  if (name == "reverse_iterator") return hasSmallNodes(firstTemplateArgument(type), context);
  // No kernel can find its way through a deque, and a list in braces is a temporary.
  if (isOneOf(name, "deque _Deque_iterator initializer_list")) return true;
  if (ownsBlock(type) || isPointerLike(type) || name == "array") return false;
  const auto *instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!instance || !(isContainer(type) || name.starts_with("_Rb_tree") ||
                     name.starts_with("_List") || name.starts_with("_Node")))
    return false;
  long bytes = 64; // More than the links of any node.
  for (const TemplateArgument &argument : instance->getTemplateArgs().asArray())
    if (argument.getKind() == TemplateArgument::Type)
      bytes += sizeOf(argument.getAsType(), context).value_or(0);
  return bytes < smallestResident;
}

std::optional<std::vector<Block>> reachableBlocks(QualType type, bool copying,
                                                  const ASTContext &context) {
  Reach reach(context);
  if (!reach.visit(type, copying, {}, 0)) return std::nullopt;
  return reach.blocks;
}

std::optional<long> sizeOf(QualType type, const ASTContext &context) {
  if (type->isIncompleteType() || type->isFunctionType() || type->isPlaceholderType() ||
      type->isDependentType() || !type->isConstantSizeType())
    return std::nullopt;
  return context.getTypeSizeInChars(type).getQuantity();
}

bool isHostOnly(QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record) return false;
  if (record->isLambda()) return true;
  const StringRef name = libraryClass(type);
  if (name.empty())
    return record->getIdentifier() &&
           (record->getName().starts_with("ompi_") ||
            isOneOf(record->getName(), "_IO_FILE __va_list_tag __jmp_buf_tag"));
  if (name == "vector") return firstTemplateArgument(type)->isBooleanType();
  for (const char *part : {"stream", "buf", "ios", "mutex", "lock", "thread", "future", "promise",
                           "_Bit_", "_engine", "random_device", "error", "exception", "regex"})
    if (name.contains(part)) return true;
  return isOneOf(name, "function allocator locale type_info path duration time_point atomic "
                       "condition_variable barrier latch memory_resource");
}

} // namespace looplift::host
