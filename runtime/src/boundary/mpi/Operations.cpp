// Which arguments of each MPI function are buffers, and when the standard says that they count.
#include "boundary/mpi/Call.h"

#include <numeric>

namespace looplift::boundary::mpi {
namespace {

constexpr HostAccess reads = HostAccess::Read;
constexpr HostAccess writes = HostAccess::Write;

bool isInPlace(const Call &call, int buffer) { return call.arguments[buffer] == library.inPlace; }

void add(Call &call, HostAccess access, int buffer, long count, int type) {
  if (!isInPlace(call, buffer))
    call.transfer->add(layoutOf(call.arguments[buffer], count, call.handle(type)), access);
}

/// A buffer, then its count and its type, and that many for each of `peers`.
void addTriple(Call &call, HostAccess access, int buffer, long peers = 1) {
  add(call, access, buffer, peers * call.integer(buffer + 1), buffer + 2);
}

/// A buffer, then arrays of counts and displacements, and a type.
void addVarying(Call &call, HostAccess access, int buffer, int peers) {
  const Handle type = call.handle(buffer + 3);
  for (int peer = 0; peer < peers && !isInPlace(call, buffer); ++peer)
    if (const int count = call.pointer<int>(buffer + 1)[peer]; count > 0)
      call.transfer->add(
          layoutOf(call.arguments[buffer] + call.pointer<int>(buffer + 2)[peer] * extentOf(type),
                   count, type),
          access);
}

/// The same with an array of types, and displacements in bytes.
template <class Displacement> void addMixed(Call &call, HostAccess access, int buffer, int peers) {
  for (int peer = 0; peer < peers && !isInPlace(call, buffer); ++peer)
    call.transfer->add(
        layoutOf(call.arguments[buffer] + call.pointer<Displacement>(buffer + 2)[peer],
                 call.pointer<int>(buffer + 1)[peer],
                 library.handleAt(call.arguments[buffer + 3], peer)),
        access);
}

void addMessage(Call &call, HostAccess access, int buffer) {
  Layout layout =
      layoutOf(call.arguments[buffer], call.integer(buffer + 1), call.handle(buffer + 2));
  const long bytes = layout.bytes;
  const char *packed = call.transfer->addMessage(std::move(layout), access, call.repeats);
  if (!packed) return;
  // This type matches any other.
  call.arguments[buffer] = static_cast<long>(addressOf(packed));
  call.arguments[buffer + 1] = bytes;
  call.arguments[buffer + 2] = library.packed;
}

/// The peer follows the type.
void addAddressed(Call &call, HostAccess access, int buffer) {
  if (call.integer(buffer + 3) != library.noProcess) addMessage(call, access, buffer);
}

/// This process's part in a collective.
struct Group {
  Group(const Call &call, int communicator) : handle(call.handle(communicator)) {
    library.isInter(handle, &isInter);
    library.rank(handle, &rank);
    library.size(handle, &size);
    peers = size;
    if (isInter != 0) library.remoteSize(handle, &peers);
  }

  bool isRoot(int root) const { return root == (isInter != 0 ? library.root : rank); }
  /// It sends to the root, or receives from it.
  bool isLeaf(int root) const { return isInter == 0 || root >= 0; }

  /// Its sources, and its destinations.
  std::pair<int, int> neighbours() const {
    int topology = 0;
    int sources = 0;
    int destinations = 0;
    int weighted = 0;
    library.topology(handle, &topology);
    if (topology == library.cartesian) library.dimensions(handle, &sources), sources *= 2;
    if (topology == library.graph) library.graphNeighbours(handle, rank, &sources);
    if (topology == library.cartesian || topology == library.graph) return {sources, sources};
    library.distributedNeighbours(handle, &sources, &destinations, &weighted);
    return {sources, destinations};
  }

  Handle handle;
  int isInter = 0;
  int rank = 0;
  int size = 0;
  int peers = 0;
};

/// The arguments start with two buffers, a count and a type.
void addReduction(Call &call, long sent, long received) {
  add(call, reads, 0, sent, 3);
  add(call, writes, 1, isInPlace(call, 0) ? std::max(sent, received) : received, 3);
}

/// `peersOf` gives the counts of sources and destinations.
template <class Displacement, class Exchange>
void addExchanges(std::vector<Operation> &all, const std::string &gather,
                  const std::string &scatter, Exchange peersOf) {
  const auto add = [&](const std::string &name, int count, auto declare) {
    all.push_back({name, Operation::Collective, count, [=](Call &call) {
                     const auto [sources, destinations] = peersOf(Group(call, count - 1));
                     declare(call, sources, destinations);
                   }});
  };
  add(gather, 7, [](Call &call, int sources, int /*destinations*/) {
    addTriple(call, reads, 0), addTriple(call, writes, 3, sources);
  });
  add(gather + "v", 8, [](Call &call, int sources, int /*destinations*/) {
    addTriple(call, reads, 0), addVarying(call, writes, 3, sources);
  });
  add(scatter, 7, [](Call &call, int sources, int destinations) {
    addTriple(call, reads, 0, destinations), addTriple(call, writes, 3, sources);
  });
  add(scatter + "v", 9, [](Call &call, int sources, int destinations) {
    addVarying(call, reads, 0, destinations), addVarying(call, writes, 4, sources);
  });
  add(scatter + "w", 9, [](Call &call, int sources, int destinations) {
    addMixed<Displacement>(call, reads, 0, destinations);
    addMixed<Displacement>(call, writes, 4, sources);
  });
}

void addCollectives(std::vector<Operation> &all) {
  const auto rooted = [&](const char *name, int count, auto atRoot, auto atLeaf) {
    all.push_back({name, Operation::Collective, count, [=](Call &call) {
                     const Group group(call, count - 1);
                     const int root = call.integer(count - 2);
                     if (group.isRoot(root)) atRoot(call, group.peers);
                     if (group.isLeaf(root)) atLeaf(call, group.isRoot(root));
                   }});
  };
  const auto sends = [](Call &call, bool /*isRoot*/) { addTriple(call, reads, 0); };
  rooted(
      "Bcast", 5, [](Call &call, int /*peers*/) { addTriple(call, reads, 0); },
      [](Call &call, bool isRoot) { addTriple(call, writes, 0, isRoot ? 0 : 1); });
  rooted("Gather", 8, [](Call &call, int peers) { addTriple(call, writes, 3, peers); }, sends);
  rooted("Gatherv", 9, [](Call &call, int peers) { addVarying(call, writes, 3, peers); }, sends);
  rooted(
      "Scatter", 8, [](Call &call, int peers) { addTriple(call, reads, 0, peers); },
      [](Call &call, bool /*isRoot*/) { addTriple(call, writes, 3); });
  rooted(
      "Scatterv", 9, [](Call &call, int peers) { addVarying(call, reads, 0, peers); },
      [](Call &call, bool /*isRoot*/) { addTriple(call, writes, 4); });
  rooted(
      "Reduce", 7, [](Call &call, int /*peers*/) { add(call, writes, 1, call.integer(2), 3); },
      [](Call &call, bool /*isRoot*/) { add(call, reads, 0, call.integer(2), 3); });

  for (const char *name : {"Allreduce", "Scan", "Exscan"})
    all.push_back({name, Operation::Collective, 6,
                   [](Call &call) { addReduction(call, call.integer(2), call.integer(2)); }});
  all.push_back({"Reduce_scatter_block", Operation::Collective, 6, [](Call &call) {
                   addReduction(call, long{call.integer(2)} * Group(call, 5).size, call.integer(2));
                 }});
  all.push_back({"Reduce_scatter", Operation::Collective, 6, [](Call &call) {
                   const Group group(call, 5);
                   const std::span counts(call.pointer<int>(2), group.size);
                   addReduction(call, std::reduce(counts.begin(), counts.end(), 0L),
                                counts[group.rank]);
                 }});
  addExchanges<int>(all, "Allgather", "Alltoall",
                    [](const Group &group) { return std::pair(group.peers, group.peers); });
  addExchanges<long>(all, "Neighbor_allgather", "Neighbor_alltoall",
                     [](const Group &group) { return group.neighbours(); });
}

void addMessages(std::vector<Operation> &all) {
  for (const char *name : {"Send", "Bsend", "Ssend", "Rsend"})
    all.push_back({name, Operation::Message, 6, [](Call &call) { addAddressed(call, reads, 0); }});
  all.push_back({"Recv", Operation::Message, 6, [](Call &call) { addAddressed(call, writes, 0); }});
  all.push_back({"Mrecv", Operation::Message, 4, [](Call &call) { addTriple(call, writes, 0); }});
  all.push_back({"Sendrecv", Operation::Message, 11,
                 [](Call &call) { addAddressed(call, reads, 0), addAddressed(call, writes, 5); }});
  all.push_back({"Sendrecv_replace", Operation::Message, 8, [](Call &call) {
                   call.integer(5) == library.noProcess ? addAddressed(call, reads, 0)
                                                        : addMessage(call, writes, 0);
                 }});
}

void addRemoteAccesses(std::vector<Operation> &all) {
  const auto origin = [](HostAccess access) {
    return [=](Call &call) { addTriple(call, access, 0); };
  };
  all.push_back({"Put", Operation::Remote, 8, origin(reads), 3, "Rput"});
  all.push_back({"Get", Operation::Remote, 8, origin(writes), 3, "Rget"});
  all.push_back({"Accumulate", Operation::Remote, 9, origin(reads), 3, "Raccumulate"});
  all.push_back({"Get_accumulate", Operation::Remote, 12,
                 [](Call &call) {
                   if (call.handle(10) != library.noOperation) addTriple(call, reads, 0);
                   addTriple(call, writes, 3);
                 },
                 6, "Rget_accumulate"});
  all.push_back({"Fetch_and_op", Operation::Remote, 7,
                 [](Call &call) { add(call, reads, 0, 1, 2), add(call, writes, 1, 1, 2); }, 3});
  all.push_back({"Compare_and_swap", Operation::Remote, 7,
                 [](Call &call) {
                   add(call, reads, 0, 1, 3), add(call, reads, 1, 1, 3), add(call, writes, 2, 1, 3);
                 },
                 4});
}

void addFileAccesses(std::vector<Operation> &all) {
  for (const auto &[verb, access] :
       {std::pair<std::string, HostAccess>("read", writes), {"write", reads}})
    for (const std::string way : {"", "_all", "_at", "_at_all", "_shared", "_ordered"}) {
      const int buffer = way.starts_with("_at") ? 2 : 1;
      const auto declare = [=](Call &call) { addTriple(call, access, buffer); };
      all.push_back({"File_" + verb + way, Operation::Blocking, buffer + 3, declare, 0,
                     "File_i" + verb + way});
      all.push_back({"File_" + verb + way + "_begin", Operation::SplitFile, buffer + 3, declare});
    }
}

} // namespace

std::vector<Operation> operations() {
  std::vector<Operation> all;
  addMessages(all);
  addCollectives(all);
  for (Operation &operation : all)
    operation.nonblocking = std::string{'I', static_cast<char>(operation.name[0] - 'A' + 'a')} +
                            operation.name.substr(1);
  addRemoteAccesses(all);
  addFileAccesses(all);
  return all;
}

} // namespace looplift::boundary::mpi
