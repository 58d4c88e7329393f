// Critical sections and atomic builtins, beside writes that only the author can vouch for.
// expect: device
// max-host-fallbacks: 0
// flags: -fopenmp
// skip-verify: the order of the list depends on that of the iterations
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <vector>

struct Node { int value; Node *next; };

static void lower(int &target, int value) {
  for (int seen = target; value < seen; seen = target)
    if (__sync_bool_compare_and_swap(&target, seen, value)) return;
}

int main() {
  const int n = 500;
  std::vector<int> place(n), out(n), kept(n), least(8, n), bins(8);
  std::vector<Node> nodes(n);
  for (int i = 0; i < n; i++) place[i] = i * 7 % n;
  int count = 0;
  long sum = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[place[i]] = i;
    if (i % 3 != 0) continue;
#pragma omp critical
    {
      kept[count++] = i;
      sum += i;
    }
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[place[i]] += 2;
#pragma omp critical
    bins[i % 8] += i;
  }
  std::atomic<Node *> head{nullptr};
  std::atomic<long> tickets{0};
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    lower(least[i % 8], place[i] + 3);
    nodes[tickets++].value = i;
  }
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    nodes[i].next = head.load();
    while (!head.compare_exchange_weak(nodes[i].next, &nodes[i])) {
    }
  }
  long listed = 0;
  for (Node *node = head; node; node = node->next) listed += node->value + 1;
  std::sort(kept.begin(), kept.begin() + count);
  std::printf("%d %ld %d %d %d %d %ld %ld\n", count, sum, kept[count / 2], out[14], bins[3], least[5], tickets.load(), listed);
}
