#include "boundary/libc/AsynchronousIo.h"

#include "memory/faults/Server.h"
#include "memory/host/Pins.h"

#include <aio.h>

namespace looplift::boundary {
namespace {

void pin(const aiocb *request, int operation) {
  const Interval buffer =
      operation == LIO_NOP ? Interval{} : Interval::at(request->aio_buf, request->aio_nbytes);
  server::run([&](Mirrors &mirrors) {
    pins::remove(request);
    mirrors.pin(request, Interval::at(request, sizeof *request), HostAccess::Write);
    mirrors.pin(request, buffer, operation == LIO_READ ? HostAccess::Write : HostAccess::Read);
  });
}

void unpin(const aiocb *request) {
  server::run([&](Mirrors & /*mirrors*/) { pins::remove(request); });
}

template <int Operation> int submit(aiocb *request) {
  pin(request, Operation);
  const int result = original<submit<Operation>>(request);
  if (result != 0) unpin(request);
  return result;
}

int submitSync(int how, aiocb *request) {
  pin(request, LIO_NOP);
  return original<submitSync>(how, request);
}

int submitList(int mode, aiocb *const *list, int count, sigevent *event) {
  const std::span requests(list, std::max(count, 0));
  for (const aiocb *request : requests)
    if (request && request->aio_lio_opcode != LIO_NOP) pin(request, request->aio_lio_opcode);
  const int result = original<submitList>(mode, list, count, event);
  for (const aiocb *request : requests)
    if (request && mode == LIO_WAIT && result == 0) unpin(request);
  return result;
}

int statusOf(const aiocb *request) {
  const int status = original<statusOf>(request);
  if (status != EINPROGRESS) unpin(request);
  return status;
}

ssize_t resultOf(aiocb *request) {
  statusOf(request);
  return original<resultOf>(request);
}

} // namespace

Hooks asynchronousIoHooks() {
  return {hook<submit<LIO_READ>>("aio_read"), hook<submit<LIO_WRITE>>("aio_write"),
          hook<submitSync>("aio_fsync"),      hook<submitList>("lio_listio"),
          hook<statusOf>("aio_error"),        hook<resultOf>("aio_return")};
}

} // namespace looplift::boundary
