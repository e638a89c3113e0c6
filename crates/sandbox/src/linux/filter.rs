//! The seccomp filter: which system calls go to the broker, and which fail.
//!
//! It is assembled here because seccompiler cannot express notifications, or several actions in one filter.

use libc::*;

const ALLOW: u32 = SECCOMP_RET_ALLOW;
const BROKER: u32 = SECCOMP_RET_USER_NOTIF;
/// Does nothing and reports success.
const IGNORE: u32 = fail(0);

/// Newer calls fail as on an older kernel, so that none of them can get around the broker.
const FIRST_UNKNOWN: u32 = 451;

#[cfg(target_arch = "x86_64")]
mod arch {
    use libc::*;

    pub const AUDIT_ARCH: u32 = 0xc000_003e;
    pub const BROKERED: &[c_long] = &[
        SYS_creat,
        SYS_mkdir,
        SYS_rmdir,
        SYS_unlink,
        SYS_rename,
        SYS_link,
        SYS_symlink,
        SYS_chmod,
        SYS_fork,
        SYS_vfork,
    ];
    pub const OPENS: &[(c_long, u32)] = &[(SYS_openat, 2), (SYS_open, 1)];
    pub const IGNORED: &[c_long] = &[SYS_chown, SYS_lchown];
    pub const ABSENT: &[c_long] =
        &[SYS_utime, SYS_utimes, SYS_futimesat, SYS_mknod, SYS_uselib, SYS_modify_ldt];
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use libc::*;

    pub const AUDIT_ARCH: u32 = 0xc000_00b7;
    pub const BROKERED: &[c_long] = &[];
    pub const OPENS: &[(c_long, u32)] = &[(SYS_openat, 2)];
    pub const IGNORED: &[c_long] = &[];
    pub const ABSENT: &[c_long] = &[];
}

const BROKERED: &[c_long] = &[
    SYS_mkdirat,
    SYS_unlinkat,
    SYS_renameat,
    SYS_renameat2,
    SYS_linkat,
    SYS_symlinkat,
    SYS_truncate,
    SYS_fchmod,
    SYS_fchmodat,
    SYS_utimensat,
    SYS_socket,
    SYS_bind,
    SYS_listen,
    SYS_connect,
];
/// Their first argument is a process, and 0 is the caller or its group.
pub const AIMED_AT_PROCESS: &[c_long] = &[
    SYS_kill,
    SYS_tkill,
    SYS_tgkill,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_pidfd_open,
    SYS_prlimit64,
    SYS_sched_setaffinity,
    SYS_sched_setattr,
    SYS_sched_setparam,
    SYS_sched_setscheduler,
];
/// Archivers that run as root give up when they cannot set owners.
const IGNORED: &[c_long] = &[SYS_fchown, SYS_fchownat];
/// Programs fall back to older calls, whose arguments a filter can see.
const ABSENT: &[c_long] =
    &[SYS_openat2, SYS_clone3, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register];
const ATTRIBUTES: &[c_long] =
    &[SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr];
const FORBIDDEN: &[c_long] = &[
    SYS_mknodat,
    SYS_ptrace,
    SYS_process_vm_readv,
    SYS_process_vm_writev,
    SYS_process_madvise,
    SYS_pidfd_getfd,
    SYS_migrate_pages,
    SYS_move_pages,
    SYS_unshare,
    SYS_setns,
    SYS_mount,
    SYS_open_tree,
    SYS_fsopen,
    SYS_chroot,
    SYS_open_by_handle_at,
    SYS_fanotify_init,
    SYS_bpf,
    SYS_perf_event_open,
    SYS_userfaultfd,
    SYS_syslog,
    SYS_keyctl,
    SYS_add_key,
    SYS_request_key,
    SYS_shmget,
    SYS_shmat,
    SYS_shmctl,
    SYS_msgget,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_msgctl,
    SYS_semget,
    SYS_semop,
    SYS_semtimedop,
    SYS_semctl,
    SYS_mq_open,
    SYS_mq_unlink,
    SYS_quotactl,
];
const NEW_NAMESPACE: c_int =
    CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;

pub fn allowing_all() -> Vec<sock_filter> {
    vec![answer(ALLOW)]
}

pub fn program() -> Vec<sock_filter> {
    let mut filter = Filter::new();
    for &(call, flags) in arch::OPENS {
        // Such a handle gives no access to content, and the kernel cannot pass one on.
        filter.when(call, &[Test::bits(flags, O_PATH, O_PATH)], ALLOW).each(&[call], BROKER);
    }
    filter.when(SYS_clone, &[Test::bits(0, NEW_NAMESPACE, 0)], BROKER).each(&[SYS_clone], fail(EPERM));
    for &call in AIMED_AT_PROCESS {
        filter.when(call, &[Test::is(0, 0)], ALLOW);
    }
    filter.when(SYS_rt_sigaction, &[Test::is(0, SIGCHLD)], BROKER);
    filter.each(BROKERED, BROKER).each(arch::BROKERED, BROKER).each(AIMED_AT_PROCESS, BROKER);
    filter.each(IGNORED, IGNORE).each(arch::IGNORED, IGNORE);
    filter.each(ABSENT, fail(ENOSYS)).each(arch::ABSENT, fail(ENOSYS));
    filter.each(ATTRIBUTES, fail(EOPNOTSUPP)).each(FORBIDDEN, fail(EPERM));

    // The broker could no longer read the paths that the process asks for.
    filter.when(SYS_prctl, &[Test::is(0, PR_SET_DUMPABLE)], IGNORE);
    const IOPRIO_WHO_PROCESS: c_int = 1;
    for (call, one_process) in
        [(SYS_setpriority, PRIO_PROCESS as c_int), (SYS_ioprio_set, IOPRIO_WHO_PROCESS)]
    {
        filter.when(call, &[Test::is(0, one_process), Test::is(1, 0)], ALLOW).each(&[call], fail(EPERM));
    }
    // These aim signals at another process, or hold up its opening of a file.
    const F_SETOWN_EX: c_int = 15;
    for command in [F_SETOWN, F_SETOWN_EX, F_SETLEASE] {
        filter.when(SYS_fcntl, &[Test::is(1, command)], fail(EPERM));
    }
    devices(&mut filter);
    sockets(&mut filter);
    filter.finish()
}

/// Terminal and socket requests pass. Those of file systems can change a file through a handle that only reads.
fn devices(filter: &mut Filter) {
    const SET_SOCKET_OWNER: [c_int; 2] = [0x8901, 0x8902];
    for request in [TIOCSTI as c_int, TIOCLINUX as c_int].into_iter().chain(SET_SOCKET_OWNER) {
        filter.when(SYS_ioctl, &[Test::is(1, request)], fail(EPERM));
    }
    for family in [0x5400, 0x8900] {
        filter.when(SYS_ioctl, &[Test::bits(1, 0xff00, family)], ALLOW);
    }
    filter.each(&[SYS_ioctl], fail(ENOTTY));
}

/// The ways to a peer that do not pass the broker's `connect`.
fn sockets(filter: &mut Filter) {
    for (call, flags) in [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)] {
        filter.when(call, &[Test::bits(flags, MSG_FASTOPEN, MSG_FASTOPEN)], fail(EOPNOTSUPP));
    }
    // A source route would send a packet for the loopback elsewhere.
    filter.when(SYS_setsockopt, &[Test::is(1, IPPROTO_IP), Test::is(2, IP_OPTIONS)], fail(EPERM));
    // A connected pair is only a pipe. A datagram pair could still send to any named socket.
    for kind in [SOCK_STREAM, SOCK_SEQPACKET] {
        filter.when(SYS_socketpair, &[Test::is(0, AF_UNIX), Test::bits(1, 0xf, kind)], ALLOW);
    }
    filter.each(&[SYS_socketpair], fail(EACCES));
}

const fn fail(errno: c_int) -> u32 {
    SECCOMP_RET_ERRNO | errno as u32
}

/// A test of the low 32 bits of an argument.
struct Test {
    argument: u32,
    mask: u32,
    value: u32,
}

impl Test {
    fn is(argument: u32, value: c_int) -> Self {
        Self::bits(argument, -1, value)
    }

    fn bits(argument: u32, mask: c_int, value: c_int) -> Self {
        Self { argument, mask: mask as u32, value: value as u32 }
    }
}

/// Rules in order. The first that matches decides, and a call that none matches is allowed.
struct Filter(Vec<sock_filter>);

impl Filter {
    // Offsets in `seccomp_data`.
    const NUMBER: u32 = 0;
    const ARCH: u32 = 4;
    const ARGUMENTS: u32 = 16;

    fn new() -> Self {
        Self(vec![
            load(Self::ARCH),
            jump(BPF_JEQ, arch::AUDIT_ARCH, 1, 0),
            answer(SECCOMP_RET_KILL_PROCESS),
            load(Self::NUMBER),
            jump(BPF_JGE, FIRST_UNKNOWN, 0, 1),
            answer(fail(ENOSYS)),
        ])
    }

    fn each(&mut self, calls: &[c_long], action: u32) -> &mut Self {
        self.0.extend(calls.iter().flat_map(|&call| [jump(BPF_JEQ, call as u32, 0, 1), answer(action)]));
        self
    }

    fn when(&mut self, call: c_long, tests: &[Test], action: u32) -> &mut Self {
        // A failed test jumps to the end of the rule, which loads the call's number again.
        let to_end = |tests_left: usize| (3 * tests_left + 1) as u8;
        self.0.push(jump(BPF_JEQ, call as u32, 0, to_end(tests.len())));
        for (index, test) in tests.iter().enumerate() {
            self.0.extend([
                load(Self::ARGUMENTS + 8 * test.argument),
                statement(BPF_ALU | BPF_AND | BPF_K, test.mask),
                jump(BPF_JEQ, test.value, 0, to_end(tests.len() - 1 - index)),
            ]);
        }
        self.0.extend([answer(action), load(Self::NUMBER)]);
        self
    }

    fn finish(mut self) -> Vec<sock_filter> {
        self.0.push(answer(ALLOW));
        self.0
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn answer(action: u32) -> sock_filter {
    statement(BPF_RET | BPF_K, action)
}

fn jump(comparison: u32, value: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..statement(BPF_JMP | comparison | BPF_K, value) }
}
