#include "boundary/mpi/Calls.h"

#include "boundary/loading/Libraries.h"
#include "boundary/mpi/InFlight.h"
#include "boundary/patching/Guarding.h"
#include "memory/faults/HostAccess.h"
#include "memory/mirrors/Lock.h"
#include "trace/Report.h"

#include <numeric>

// A program that holds MPI need not export it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int PMPI_Wait();

namespace looplift::boundary::mpi {
namespace {

using inflight::Epoch;
using Body = std::function<int(Call &)>;

struct Wrapped {
  std::string name;
  Body body;
  void *function = nullptr;
};
constexpr std::size_t mostWrapped = 256;
using AllWrapped = std::vector<Wrapped>;

[[gnu::noinline]] int callWrapped(std::size_t index, const Arguments &arguments) {
  const Wrapped &callee = immortal<AllWrapped>()[index];
  Call call{callee.function, arguments};
  // The library's calls of itself work on buffers that are pinned already.
  if (InCoveredLibrary::inside()) return call.run();
  const InCoveredLibrary inside;
  inflight::reapFreed();
  // Kernels that are held back could run while this call waits.
  if (deviceMayBeBusy.load(std::memory_order_relaxed)) {
    const NoThrow noThrow;
    if (const LockedMirrors mirrors(std::try_to_lock); mirrors && mirrors->deviceRunning())
      device::flush();
  }
  const int error = callee.body(call);
  call.transfer.reset();
  inflight::reapFreed();
  return error;
}

template <std::size_t Index, class... Words> int wrapper(Words... words) {
  return callWrapped(Index, {words...});
}

template <std::size_t Index, std::size_t... Argument>
constexpr auto wrapperOf(std::index_sequence<Argument...> /*arguments*/) {
  return wrapper<Index, decltype(long{Argument})...>;
}

void wrap(const std::string &name, Body body) {
  immortal<AllWrapped>().push_back({name, std::move(body)});
}

void declare(Call &call, const Operation &operation) {
  call.transfer = std::make_unique<Transfer>();
  operation.declare(call);
}

Body withRequest(const Operation &operation, int request, bool isPersistent) {
  return [=](Call &call) {
    call.repeats = isPersistent;
    declare(call, operation);
    if (!isPersistent) call.transfer->start();
    const int error = call.run();
    if (error == 0)
      inflight::addRequest(library.handleAt(call.arguments[request], 0), std::move(call.transfer),
                           isPersistent);
    return error;
  };
}

void wrapOperation(const Operation &operation) {
  const int count = operation.argumentCount;
  wrap(operation.name, [=](Call &call) {
    declare(call, operation);
    call.transfer->start();
    const int error = call.run();
    if (error == 0 && operation.kind == Operation::Remote)
      inflight::add({Epoch::Access, call.handle(count - 1), call.integer(operation.target)},
                    std::move(call.transfer));
    if (error == 0 && operation.kind == Operation::SplitFile)
      inflight::add({Epoch::File, call.handle(0)}, std::move(call.transfer));
    return error;
  });
  if (!operation.nonblocking.empty())
    wrap(operation.nonblocking, withRequest(operation, count, false));
  // Persistent collectives take an MPI_Info as well.
  if (operation.kind == Operation::Message || operation.kind == Operation::Collective)
    wrap(operation.name + "_init",
         withRequest(operation, operation.kind == Operation::Message ? count : count + 1, true));
  if (operation.kind == Operation::SplitFile)
    wrap(operation.name.substr(0, operation.name.rfind('_')) + "_end", [](Call &call) {
      const int error = call.run();
      inflight::end({Epoch::File, call.handle(0)});
      return error;
    });
}

void wrapRequests() {
  const auto allIf = [](bool done, int count) {
    std::vector<int> indices(done ? count : 0);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  };
  const auto one = [](const char *name, auto done) {
    wrap(name, [=](Call &call) {
      return inflight::complete(call, call.arguments[0], 1, [&] { return done(call); });
    });
  };
  const auto several = [](const char *name, auto done) {
    wrap(name, [=](Call &call) {
      return inflight::complete(call, call.arguments[1], call.integer(0),
                                [&] { return done(call); });
    });
  };
  one("Wait", [=](Call & /*call*/) { return allIf(true, 1); });
  one("Test", [=](Call &call) { return allIf(*call.pointer<int>(1) != 0, 1); });
  several("Waitall", [=](Call &call) { return allIf(true, call.integer(0)); });
  several("Testall",
          [=](Call &call) { return allIf(*call.pointer<int>(2) != 0, call.integer(0)); });
  for (const char *name : {"Waitany", "Testany"})
    several(name, [](Call &call) { return std::vector{*call.pointer<int>(2)}; });
  for (const char *name : {"Waitsome", "Testsome"})
    several(name, [](Call &call) {
      return std::vector(call.pointer<int>(3),
                         call.pointer<int>(3) + std::max(*call.pointer<int>(2), 0));
    });
  wrap("Request_get_status", [=](Call &call) {
    return inflight::complete(call, static_cast<long>(addressOf(call.arguments.data())), 1,
                              [&] { return allIf(*call.pointer<int>(1) != 0, 1); });
  });
  wrap("Start", [](Call &call) { return inflight::start(call, call.arguments[0], 1); });
  wrap("Startall",
       [](Call &call) { return inflight::start(call, call.arguments[1], call.integer(0)); });
  wrap("Request_free", inflight::freeRequest);
}

std::unique_ptr<Transfer> exposed(long first, long bytes) {
  auto transfer = std::make_unique<Transfer>();
  transfer->add({Interval::at(first, bytes), bytes, {}}, HostAccess::Write);
  transfer->start();
  return transfer;
}

void wrapWindows() {
  wrap("Win_create", [](Call &call) {
    auto memory = exposed(call.arguments[0], call.arguments[1]);
    const int error = call.run();
    if (error == 0)
      inflight::add({Epoch::Exposure, library.handleAt(call.arguments[5], 0)}, std::move(memory));
    return error;
  });
  for (const char *name : {"Win_allocate", "Win_allocate_shared"})
    wrap(name, [](Call &call) {
      const int error = call.run();
      if (error == 0)
        inflight::add({Epoch::Exposure, library.handleAt(call.arguments[5], 0)},
                      exposed(*call.pointer<long>(4), call.arguments[0]));
      return error;
    });
  wrap("Win_attach", [](Call &call) {
    inflight::add({Epoch::Exposure, call.handle(0), call.arguments[1]},
                  exposed(call.arguments[1], call.arguments[2]));
    return call.run();
  });
  const auto after = [](const char *name, auto end) {
    wrap(name, [=](Call &call) {
      const int error = call.run();
      if (error == 0) end(call);
      return error;
    });
  };
  after("Win_detach",
        [](Call &call) { inflight::end({Epoch::Exposure, call.handle(0), call.arguments[1]}); });
  after("Win_fence", [](Call &call) { inflight::endAllParts(Epoch::Access, call.handle(1)); });
  for (const char *name :
       {"Win_complete", "Win_unlock_all", "Win_flush_all", "Win_flush_local_all"})
    after(name, [](Call &call) { inflight::endAllParts(Epoch::Access, call.handle(0)); });
  for (const char *name : {"Win_unlock", "Win_flush", "Win_flush_local"})
    after(name,
          [](Call &call) { inflight::end({Epoch::Access, call.handle(1), call.integer(0)}); });
  wrap("Win_free", [](Call &call) {
    const Handle window = library.handleAt(call.arguments[0], 0);
    const int error = call.run();
    inflight::endAllParts(Epoch::Access, window);
    inflight::endAllParts(Epoch::Exposure, window);
    return error;
  });
}

void wrapOthers() {
  wrap("Type_free", [](Call &call) {
    forgetType(library.handleAt(call.arguments[0], 0));
    return call.run();
  });
  wrap("Buffer_attach", [](Call &call) {
    host::exclude(Interval::at(call.arguments[0], std::max(call.integer(1), 0)));
    return call.run();
  });
  // These load parts of the library, or show the program that a request which it freed is done.
  for (const char *name : {"Init", "Init_thread", "Finalize", "File_open", "File_delete",
                           "Win_create_dynamic", "Barrier"})
    wrap(name, [](Call &call) { return call.run(); });
}

/// It takes no buffer, or only touches it as any code would.
bool needsNoWrapper(std::string_view name) {
  for (const char *start :
       {"Abort",          "Add_error",     "Address",     "Aint_",      "Alloc_mem",
        "Attr_",          "Barrier",       "Buffer_d",    "Cancel",     "Cart",
        "Close_port",     "Comm_",         "Dims_",       "Dist_graph", "Err",
        "Finalized",      "Free_mem",      "Get_address", "Get_count",  "Get_elements",
        "Get_library",    "Get_processor", "Get_version", "Graph",      "Grequest",
        "Group_",         "Ibarrier",      "Improbe",     "Info_",      "Initialized",
        "Intercomm",      "Iprobe",        "Is_thread",   "Keyval",     "Lookup_name",
        "Message_",       "Mprobe",        "Op_",         "Open_port",  "Pack",
        "Pcontrol",       "Probe",         "Publish",     "Query_",     "Reduce_local",
        "Register_",      "Request_c2f",   "Request_f2c", "Status_",    "T_",
        "Test_cancelled", "Topo_",         "Type_",       "Unpack",     "Unpublish",
        "Wtick",          "Wtime"})
    if (name.starts_with(start)) return true;
  const auto has = [&](const char *part) { return name.find(part) != std::string_view::npos; };
  return (name.starts_with("Win_") && !name.ends_with("_c")) ||
         (name.starts_with("File_") && !has("read") && !has("write"));
}

Address libraryBase = 0;

} // namespace

int Call::run() const {
  return std::apply(
      [&](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(function)(each...); },
      arguments);
}

std::optional<Patch> patch(std::span<const LoadedObject> objects) {
  const auto found =
      std::ranges::find_if(objects, [](auto &object) { return object.find("PMPI_Send"); });
  if (found == objects.end() && PMPI_Wait) stopGuarding("MPI is linked statically");
  if (found == objects.end()) return std::nullopt;
  libraryBase = found->base;
  int isRunning = 0;
  if (found->isProgram() || !library.load(*found))
    stopGuarding("%s holds an MPI that looplift cannot wrap", found->name());
  else if (library.initialised(&isRunning), isRunning != 0)
    stopGuarding("MPI was started before looplift");
  if (!mayGuard()) return std::nullopt;

  for (const Operation &operation : operations()) wrapOperation(operation);
  wrapRequests();
  wrapWindows();
  wrapOthers();
  static constexpr auto wrappers = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{
        wrapperOf<Index>(std::make_index_sequence<std::tuple_size_v<Arguments>>())...};
  }(std::make_index_sequence<mostWrapped>());
  Hooks hooks;
  for (Wrapped &each : immortal<AllWrapped>())
    hooks.push_back(
        {"PMPI_" + each.name, reinterpret_cast<void *>(wrappers.at(hooks.size())), &each.function});
  return std::optional<Patch>(std::in_place, std::move(hooks), std::span(&*found, 1));
}

void checkUser(const LoadedObject &object, bool isLate) {
  if (isLate && object.base != libraryBase && object.find("PMPI_Send"))
    return stopGuarding("%s was loaded after looplift", object.name());
  if (libraryBase == 0) return;
  for (const LoadedObject::Symbol &symbol : object.symbols()) {
    std::string_view name = object.nameOf(symbol);
    name.remove_prefix(name.starts_with("PMPI") ? 1 : 0);
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        (!name.starts_with("MPI_") && !name.starts_with("MPIX_")))
      continue;
    const std::string_view verb = name.substr(name.find('_') + 1);
    const auto &wrapped = immortal<AllWrapped>();
    const bool isWrapped =
        name.starts_with("MPI_") && std::ranges::count(wrapped, verb, &Wrapped::name) != 0;
    if (!isWrapped && !needsNoWrapper(verb))
      stopGuarding("%s calls %.*s", object.name(), static_cast<int>(name.size()), name.data());
  }
}

} // namespace looplift::boundary::mpi
