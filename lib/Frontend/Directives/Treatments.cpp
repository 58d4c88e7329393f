#include "Frontend/Directives/Treatments.h"

#include <llvm/Frontend/OpenMP/OMP.h>

namespace looplift::frontend {
namespace {

using enum Treatment::Kind;

constexpr Treatment refused{Refused, "The loop stays on the host, with a remark."};
constexpr Treatment movesData{Hint, "Host and device always see the same data."};
constexpr Treatment mapsThreads{Hint, "looplift chooses how iterations map to threads."};
constexpr Treatment choosesDevice{Hint, "The host's library has no device of its own."};
constexpr Treatment runsInOrder{Hint, "To run at once, and in order, is one legal schedule."};
constexpr Treatment onlyAsserts{Hint, "It only helps an optimiser."};
constexpr Treatment placesCopies{Hint, "It only says where private copies live."};
constexpr Treatment compilesForDevice{Hint, "Kernels take any function whose body they can see."};
constexpr Treatment ofHostDirective{
    Hint, "It belongs to a directive that is left to the host's compiler."};
constexpr Treatment onHost{OnHost, "Launches stand inside it or beside it. A loop that holds it "
                                   "stays on the host, if the host's compiler honours it."};
constexpr Treatment sharesData{Implemented,
                               "See [private variables](annotations.md#private-variables)."};
constexpr Treatment mayConfine{
    Implemented, "It may [confine the loop to one thread](annotations.md#loops-of-one-thread)."};
constexpr Treatment keepsOrder{Implemented, "The loop is analysed, not trusted."};
constexpr Treatment atomic{Implemented, "The update is atomic on the device."};
constexpr Treatment parallelLoop{Implemented, "The loop is lifted, and trusted."};
constexpr Treatment coversNest{Implemented, "The directive covers that many loops."};
constexpr Treatment devicePointer{
    Implemented, "See [device pointers](interface.md#device-pointers-in-directives)."};

Treatment treatmentOfLeaf(llvm::omp::Directive leaf) {
  using namespace llvm::omp;
  switch (leaf) {
  case OMPD_for:
  case OMPD_loop:
  case OMPD_distribute:
  case OMPD_taskloop: return parallelLoop;
  case OMPD_parallel:
  case OMPD_teams:
  case OMPD_target:
    return {Implemented, "It is lifted with a loop that is all of its block. Otherwise launches "
                         "[stand inside it](annotations.md#parallel-regions)."};
  case OMPD_simd: return {Implemented, "Its clauses hold, but it does not ask for a kernel."};
  case OMPD_atomic: return atomic;
  case OMPD_critical: return {Implemented, "It becomes a reduction, atomic updates or a lock."};
  case OMPD_ordered:
  case OMPD_scan:
  case OMPD_flush: return keepsOrder;
  case OMPD_threadprivate:
  case OMPD_declare_reduction:
    return {Implemented, "Each of the host's threads keeps its own copy in a kernel."};
  case OMPD_declare_variant:
  case OMPD_begin_declare_variant:
  case OMPD_end_declare_variant:
    return {Refused, "A loop that uses what it declares stays on the host, with a remark."};
  case OMPD_barrier:
    return {OnHost,
            "A loop that holds it stays on the host. A block of teams that split their work "
            "by number [may hold it](annotations.md#threads-own-state)."};
  case OMPD_single:
  case OMPD_master:
  case OMPD_masked:
  case OMPD_scope:
  case OMPD_sections:
  case OMPD_section:
  case OMPD_task:
  case OMPD_taskgroup:
  case OMPD_taskwait:
  case OMPD_taskyield:
  case OMPD_depobj:
  case OMPD_interop:
  case OMPD_cancel:
  case OMPD_cancellation_point:
  case OMPD_error: return onHost;
  case OMPD_target_data:
  case OMPD_target_enter_data:
  case OMPD_target_exit_data:
  case OMPD_target_update:
  case OMPD_declare_mapper:
  case OMPD_requires: return movesData;
  case OMPD_declare_target:
  case OMPD_begin_declare_target:
  case OMPD_end_declare_target:
  case OMPD_declare_simd: return compilesForDevice;
  case OMPD_assume:
  case OMPD_assumes:
  case OMPD_begin_assumes:
  case OMPD_end_assumes:
  case OMPD_unroll:
  case OMPD_nothing: return onlyAsserts;
  case OMPD_allocate: return placesCopies;
  default: return refused;
  }
}

} // namespace

Treatment treatmentOf(llvm::omp::Directive directive) {
  const auto leaves = llvm::omp::getLeafConstructsOrSelf(directive);
  if (leaves.size() == 1) return treatmentOfLeaf(directive);
  // `masked taskloop` and its like test the thread's number before they launch.
  const bool hasLoop = llvm::any_of(
      leaves, [](auto leaf) { return treatmentOfLeaf(leaf).reason == parallelLoop.reason; });
  Treatment worst = hasLoop ? parallelLoop : treatmentOfLeaf(leaves.back());
  for (const llvm::omp::Directive leaf : leaves)
    if (const Treatment own = treatmentOfLeaf(leaf); own.kind == Refused) worst = own;
  return worst;
}

Treatment treatmentOf(llvm::omp::Clause clause) {
  using namespace llvm::omp;
  switch (clause) {
  case OMPC_private:
  case OMPC_firstprivate:
  case OMPC_lastprivate:
  case OMPC_linear:
  case OMPC_shared:
  case OMPC_default:
  case OMPC_defaultmap:
  case OMPC_reduction: return sharesData;
  case OMPC_if:
  case OMPC_num_threads:
  case OMPC_num_teams:
  case OMPC_num_tasks:
  case OMPC_thread_limit:
  case OMPC_final:
  case OMPC_bind: return mayConfine;
  case OMPC_collapse: return coversNest;
  case OMPC_schedule:
  case OMPC_nowait:
    return {Implemented, "See [parallel regions](annotations.md#parallel-regions)."};
  case OMPC_copyin:
    return {Implemented,
            "The host's team copies. On a combined directive, the loop stays on the host."};
  case OMPC_depend: return {Implemented, "The launch waits for those tasks."};
  case OMPC_ordered:
  case OMPC_doacross:
  case OMPC_threads:
  case OMPC_simd:
  case OMPC_inclusive:
  case OMPC_exclusive:
  case OMPC_flush:
  case OMPC_compare:
  case OMPC_fail:
  case OMPC_weak:
  case OMPC_seq_cst:
  case OMPC_acq_rel:
  case OMPC_acquire:
  case OMPC_release: return keepsOrder;
  case OMPC_read:
  case OMPC_write:
  case OMPC_update:
  case OMPC_capture:
  case OMPC_relaxed: return atomic;
  case OMPC_is_device_ptr:
  case OMPC_has_device_addr:
  case OMPC_use_device_ptr:
  case OMPC_use_device_addr: return devicePointer;
  case OMPC_map:
  case OMPC_to:
  case OMPC_from:
  case OMPC_enter:
  case OMPC_link:
  case OMPC_unified_address:
  case OMPC_unified_shared_memory: return movesData;
  case OMPC_dist_schedule:
  case OMPC_grainsize:
  case OMPC_proc_bind:
  case OMPC_order:
  case OMPC_safelen:
  case OMPC_simdlen:
  case OMPC_full:
  case OMPC_partial: return mapsThreads;
  case OMPC_device:
  case OMPC_device_type:
  case OMPC_reverse_offload: return choosesDevice;
  case OMPC_nogroup:
  case OMPC_untied:
  case OMPC_mergeable:
  case OMPC_priority: return runsInOrder;
  case OMPC_aligned:
  case OMPC_nontemporal:
  case OMPC_hint:
  case OMPC_absent:
  case OMPC_contains:
  case OMPC_holds:
  case OMPC_no_openmp:
  case OMPC_no_openmp_constructs:
  case OMPC_no_openmp_routines:
  case OMPC_no_parallelism:
  case OMPC_uniform:
  case OMPC_inbranch:
  case OMPC_notinbranch: return onlyAsserts;
  case OMPC_allocate:
  case OMPC_allocator:
  case OMPC_align:
  case OMPC_uses_allocators:
  case OMPC_dynamic_allocators: return placesCopies;
  case OMPC_copyprivate:
  case OMPC_task_reduction:
  case OMPC_affinity:
  case OMPC_detach:
  case OMPC_depobj:
  case OMPC_destroy:
  case OMPC_init:
  case OMPC_use:
  case OMPC_at:
  case OMPC_cancellation_construct_type: return ofHostDirective;
  default: return refused;
  }
}

Treatment treatmentOf(clang::OpenACCDirectiveKind directive) {
  using enum clang::OpenACCDirectiveKind;
  switch (directive) {
  case ParallelLoop: return parallelLoop;
  case Loop: return {Implemented, "It is trusted inside `parallel`, or if it is `independent`."};
  case Parallel:
  case Kernels:
  case KernelsLoop:
  case Serial:
  case SerialLoop: return {Implemented, "Its code is lifted as far as analysis allows."};
  case Atomic: return atomic;
  case HostData: return devicePointer;
  case Data:
  case EnterData:
  case ExitData:
  case Update:
  case Declare:
  case Cache: return movesData;
  case Init:
  case Shutdown:
  case Set: return choosesDevice;
  case Wait: return runsInOrder;
  case Routine: return compilesForDevice;
  default: return refused;
  }
}

Treatment treatmentOf(clang::OpenACCClauseKind clause) {
  using enum clang::OpenACCClauseKind;
  switch (clause) {
  case Private:
  case FirstPrivate:
  case Reduction: return sharesData;
  case If:
  case Self:
  case NumGangs: return mayConfine;
  case Collapse:
  case Tile: return coversNest;
  case Independent: return parallelLoop;
  case Seq:
  case Auto: return keepsOrder;
  case DevicePtr:
  case UseDevice: return devicePointer;
  case Copy:
  case PCopy:
  case PresentOrCopy:
  case CopyIn:
  case PCopyIn:
  case PresentOrCopyIn:
  case CopyOut:
  case PCopyOut:
  case PresentOrCopyOut:
  case Create:
  case PCreate:
  case PresentOrCreate:
  case NoCreate:
  case Present:
  case Default:
  case Attach:
  case Detach:
  case Delete:
  case Finalize:
  case Host:
  case Device:
  case DeviceResident:
  case Link:
  case IfPresent: return movesData;
  case Gang:
  case Worker:
  case Vector:
  case NumWorkers:
  case VectorLength:
  case Shortloop: return mapsThreads;
  case Async:
  case Wait:
  case DefaultAsync: return runsInOrder;
  case DeviceNum:
  case DeviceType:
  case DType: return choosesDevice;
  case NoHost:
  case Bind: return {Hint, "Kernels call the function that the host would."};
  default: return refused;
  }
}

} // namespace looplift::frontend
