#include "boundary/patching/SystemCallTable.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace looplift::boundary {
namespace {

constexpr Calls kernelsCalls[] = {
    {"",
     "close lseek brk sched_yield msync shmget shmat shmdt dup dup2 dup3 pause alarm getpid "
     "socket shutdown listen exit exit_group kill tkill tgkill semget msgget flock fsync "
     "fdatasync ftruncate fchdir fchmod fchown umask getuid getgid setuid setgid geteuid getegid "
     "setpgid getppid getpgrp setsid setreuid setregid setresuid setresgid getpgid setfsuid "
     "setfsgid getsid personality getpriority setpriority sched_getscheduler "
     "sched_get_priority_max sched_get_priority_min munlock munlockall vhangup sync syncfs iopl "
     "ioperm gettid readahead epoll_create epoll_create1 restart_syscall fadvise64 "
     "timer_getoverrun timer_delete ioprio_set ioprio_get inotify_init inotify_init1 "
     "inotify_rm_watch unshare tee sync_file_range timerfd_create eventfd eventfd2 fallocate "
     "fanotify_init setns kcmp membarrier pkey_alloc pkey_free fsmount pidfd_open close_range "
     "pidfd_getfd landlock_restrict_self memfd_secret process_mrelease set_mempolicy_home_node "
     "rt_sigreturn remap_file_pages cachestat map_shadow_stack"},
    // Linux no longer has these, or never had.
    {"", "uselib _sysctl create_module get_kernel_syms query_module nfsservctl getpmsg putpmsg "
         "afs_syscall tuxcall security vserver epoll_ctl_old epoll_wait_old lookup_dcookie"},

    {"-w", "read pread64 getdents getdents64 flistxattr syslog"},
    {"-r", "write pwrite64"},
    {"-V", "readv preadv preadv2"},
    {"-v", "writev pwritev pwritev2"},
    {"-V-v", "process_vm_readv"},
    {"-v-V", "process_vm_writev"},
    {"-r--p", "sendto"},
    {"-w--pp", "recvfrom"},
    {"-m", "sendmsg"},
    {"-M", "recvmsg"},
    {"-n", "sendmmsg"},
    {"-N--p", "recvmmsg"},
    {"w", "getcwd getrandom"},
    {"r", "sethostname setdomainname"},
    {"sw", "readlink listxattr llistxattr"},
    {"-sw", "readlinkat fgetxattr"},
    {"ssw", "getxattr lgetxattr"},
    {"ssr", "setxattr lsetxattr"},
    {"-sr", "fsetxattr"},
    {"-r--p", "mq_timedsend"},
    {"-w-pp", "mq_timedreceive"},
    {"x", "poll"},
    {"x-pk", "ppoll"},
    {"-x", "epoll_wait semop"},
    {"-x-p", "semtimedop"},
    {"-x--k", "epoll_pwait"},
    {"-x-pk", "epoll_pwait2"},
    {"-lllp", "select"},
    {"-lllpp", "pselect6"},
    {"-l",
     "msgsnd msgrcv getgroups setgroups set_mempolicy sched_setattr sched_getattr modify_ldt"},
    {"--l", "ioctl mincore sched_setaffinity sched_getaffinity"},
    {"---l", "semctl mbind setsockopt"},
    {"---lp", "getsockopt"},
    {"pl", "get_mempolicy"},
    {"--ll", "migrate_pages"},
    {"-pppp", "prctl"},

    {"o--pp", "futex"},
    {"s",
     "open creat access truncate chdir mkdir rmdir unlink chmod chown lchown mknod chroot acct "
     "umount2 swapon swapoff delete_module mq_unlink memfd_create fsopen"},
    {"-s", "openat mkdirat mknodat fchownat unlinkat fchmodat fchmodat2 faccessat faccessat2 "
           "inotify_add_watch fremovexattr finit_module open_tree fspick"},
    {"ss", "rename link symlink pivot_root removexattr lremovexattr"},
    {"-s-s", "renameat renameat2 linkat move_mount"},
    {"s-s", "symlinkat"},
    {"sp", "stat lstat statfs utime utimes"},
    {"-sp", "newfstatat futimesat utimensat openat2"},
    {"-s--p", "statx"},
    {"-s-p", "mount_setattr"},
    {"-spp", "name_to_handle_at"},
    {"----s", "fanotify_mark"},
    {"s--p", "mq_open"},
    {"sss-s", "mount"},
    {"--ss", "fsconfig"},
    {"p", "pipe pipe2 uname sysinfo times adjtimex time rt_sigpending set_thread_area "
          "get_thread_area perf_event_open landlock_create_ruleset"},
    {"-p",
     "fstat fstatfs ustat connect bind getitimer getrlimit setrlimit getrusage sched_setparam "
     "sched_getparam sched_rr_get_interval arch_prctl timer_gettime timerfd_gettime "
     "clock_settime clock_gettime clock_getres clock_adjtime mq_notify signalfd signalfd4 "
     "open_by_handle_at"},
    {"--p", "fcntl shmctl msgctl sendfile sched_setscheduler rt_sigqueueinfo pidfd_send_signal "
            "landlock_add_rule"},
    {"---p", "socketpair epoll_ctl reboot rt_tgsigqueueinfo"},
    {"pp", "nanosleep gettimeofday settimeofday capget capset getcpu"},
    {"-pp", "accept accept4 getsockname getpeername setitimer mq_getsetattr get_robust_list sysfs"},
    {"--pp", "timer_settime timerfd_settime clock_nanosleep prlimit64"},
    {"-p-p", "wait4 splice copy_file_range"},
    {"--p-p", "waitid"},
    {"ppp", "getresuid getresgid rt_sigtimedwait"},
    {"k", "rt_sigsuspend"},

    {changesMappings, "mmap munmap mremap mprotect pkey_mprotect madvise mlock mlock2"},
    {changesSignals, "rt_sigaction rt_sigprocmask"},
    {replacesProgram, "execve execveat"},
    // A copy of the process that skips the handlers of fork, a stack or a thread that is not seen,
    // pointers that the kernel keeps or follows, or a filter that may forbid the runtime's calls.
    {reachesAnything,
     "clone clone3 fork vfork sigaltstack timer_create mlockall mseal ptrace vmsplice move_pages "
     "io_setup io_destroy io_getevents io_pgetevents io_submit io_cancel io_uring_setup "
     "io_uring_enter io_uring_register userfaultfd process_madvise bpf seccomp rseq "
     "set_tid_address "
     "set_robust_list futex_waitv futex_wake futex_wait futex_requeue init_module kexec_load "
     "kexec_file_load add_key request_key keyctl quotactl quotactl_fd"},
};

constexpr Calls librarysCalls[] = {
    // These have wrappers of their own, or need none. Those that the vDSO serves fault as any code.
    {"", "syslog fork vfork sigaltstack timer_create time gettimeofday getcpu reboot"},

    {"-w",
     "recv __read_chk __pread_chk __pread64_chk __recv_chk ttyname_r __ttyname_r_chk klogctl"},
    {"-w---p", "__recvfrom_chk"},
    {"-w-p", "getdirentries mq_receive"},
    {"-r", "send mq_send"},
    {"w", "getentropy arc4random_buf __getcwd_chk"},
    {"sw", "__readlink_chk"},
    {"-sw", "__readlinkat_chk"},
    {"x", "__poll_chk"},
    {"x-pk", "__ppoll_chk"},
    {"-lllpk", "pselect"},
    {"-l", "__getgroups_chk"},
    {"--l", "pthread_setaffinity_np pthread_getaffinity_np"},
    {"l", "getwd __getwd_chk mkstemp mkostemp mkstemps mkostemps mkdtemp"},
    {"sl", "realpath __realpath_chk"},
    {"s", "fopen freopen opendir scandir remove mkfifo euidaccess lchmod pathconf ftok umount "
          "setmntent canonicalize_file_name __open_2 __open64_2 __mq_open_2"},
    {"-s", "mkfifoat scandirat __openat_2 __openat64_2 __xmknod pthread_setname_np"},
    {"sp", "statvfs lutimes"},
    {"-sp", "fstatat __xstat __lxstat __xstat64 __lxstat64"},
    {"--sp", "__fxstatat __fxstatat64"},
    {"--p", "__fxstat __fxstat64 pthread_setschedparam pthread_getschedparam"},
    {"p", "wait sigpending timespec_get ntp_adjtime"},
    {"-p", "waitpid futimens futimes eventfd_read pthread_getname_np tcgetattr"},
    {"p-p", "wait3"},
    {"pp", "sigwait sigwaitinfo thrd_sleep"},
    {"ppp", "sigtimedwait"},
    {"--pp", "prlimit"},
    {"k", "sigsuspend"},
    {"c", "system popen"},
    {"psppaa", "posix_spawn posix_spawnp pidfd_spawn pidfd_spawnp"},
    {replacesProgram, "execv execvp execvpe fexecve"},
    {reachesAnything, "_Fork dlmopen"},

    // These wait in the kernel on a word of their object, and end the program if that faults.
    {"o", "sem_wait pthread_barrier_wait pthread_rwlock_rdlock pthread_rwlock_wrlock mtx_lock"},
    {"op", "sem_timedwait pthread_mutex_timedlock pthread_rwlock_timedrdlock "
           "pthread_rwlock_timedwrlock mtx_timedlock"},
    {"o-p", "sem_clockwait pthread_mutex_clocklock pthread_rwlock_clockrdlock "
            "pthread_rwlock_clockwrlock"},
    {"oo", "pthread_cond_wait cnd_wait"},
    {"oop", "pthread_cond_timedwait cnd_timedwait"},
    {"oo-p", "pthread_cond_clockwait"},
    {"o", "pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy pthread_barrier_destroy "
          "pthread_once call_once"},
};

struct Number {
  long number;
  std::string_view name;
};

constexpr Number numbers[] = {
#include "SystemCallNumbers.inc"
};

} // namespace

std::span<const Calls> systemCalls() { return kernelsCalls; }
std::span<const Calls> libraryCalls() { return librarysCalls; }

std::string_view systemCallName(long number) {
  const auto *found = std::ranges::find(numbers, number, &Number::number);
  return found == std::end(numbers) ? "" : found->name;
}

std::string_view signatureOf(long number) {
  static std::array<std::atomic<const Calls *>, 1024> known;
  if (number < 0 || number >= std::ssize(known)) return reachesAnything;
  if (!known[number]) {
    const std::string_view wanted = systemCallName(number);
    for (const Calls &calls : kernelsCalls)
      forEachCall({&calls, 1}, [&](std::string_view name, std::string_view /*signature*/) {
        if (name == wanted) known[number] = &calls;
      });
  }
  const Calls *calls = known[number];
  return calls ? calls->signature : reachesAnything;
}

bool movesData(std::string_view signature) {
  return signature.find_first_of("rwxvVmMnN") != std::string_view::npos ||
         signature == reachesAnything;
}

} // namespace looplift::boundary
