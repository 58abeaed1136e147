package proc

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Job is a job object: a set of processes that the kernel keeps. Every child of
// a member is a member, and no member can leave. The members are killed when the
// job is closed, and so also when this process dies.
//
// To start a process in a job, start it with [Suspended], and then call [Job.Add]
// and [Resume].
type Job struct {
	handle windows.Handle
	// port receives the job's messages. It is 0 unless there is a memory limit.
	port windows.Handle
}

// KilledCode is the exit status of a process that [Job.Kill] has ended. It is the
// status that a Unix shell gives after SIGKILL.
const KilledCode = 128 + int(syscall.SIGKILL)

// NewJob returns an empty job. Unless maxMemory is 0, the kernel refuses to commit
// more than that many bytes to all members together.
func NewJob(maxMemory int64) (*Job, error) { return newJob(nil, maxMemory) }

// NewPublicJob returns an empty job whose members other processes can list with
// [JobMembers]. A process can have only one such job.
func NewPublicJob() (*Job, error) {
	self := statOf(os.Getpid(), windows.CurrentProcess())
	return newJob(jobName(self.PID, self.StartTicks), 0)
}

func jobName(owner int, startTicks uint64) *uint16 {
	return windows.StringToUTF16Ptr(fmt.Sprintf(`Global\redhanded-job-%d-%d`, owner, startTicks))
}

func newJob(name *uint16, maxMemory int64) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, name)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	j := &Job{handle: handle}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if maxMemory > 0 {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		limits.JobMemoryLimit = uintptr(min(uint64(maxMemory), uint64(^uintptr(0))))
		err = j.listen()
	}
	if err = cmp.Or(err, set(j, windows.JobObjectExtendedLimitInformation, &limits)); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *Job) listen() (err error) {
	if j.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1); err != nil {
		return os.NewSyscallError("CreateIoCompletionPort", err)
	}
	// This is JOBOBJECT_ASSOCIATE_COMPLETION_PORT of winnt.h.
	association := struct{ key, port uintptr }{port: uintptr(j.port)}
	return set(j, windows.JobObjectAssociateCompletionPortInformation, &association)
}

// The wrappers of x/sys take addresses as integers, which a move of the stack
// would make wrong. So these two calls are made directly.
var (
	setInformation   = kernel32.NewProc("SetInformationJobObject")
	queryInformation = kernel32.NewProc("QueryInformationJobObject")
)

func set[T any](j *Job, class uintptr, info *T) error {
	ok, _, err := setInformation.Call(uintptr(j.handle), class, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info))
	if ok == 0 {
		return os.NewSyscallError("SetInformationJobObject", err)
	}
	return nil
}

// query fills info, or leaves it unchanged if the call fails.
func query[T any](j *Job, class uintptr, info *T) {
	_, _, _ = queryInformation.Call(uintptr(j.handle), class, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info), 0)
}

// Suspended returns a copy of attr that starts a process without running it.
func Suspended(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	own := *cmp.Or(attr, new(syscall.SysProcAttr))
	own.CreationFlags |= windows.CREATE_SUSPENDED
	return &own
}

// Add puts a process in the job.
func (j *Job) Add(p *os.Process) (err error) {
	gone := p.WithHandle(func(h uintptr) { err = windows.AssignProcessToJobObject(j.handle, windows.Handle(h)) })
	return cmp.Or(gone, os.NewSyscallError("AssignProcessToJobObject", err))
}

// Resume runs a process that was started with [Suspended]. Package os does not keep
// the handle of the first thread, which ResumeThread would need.
func Resume(p *os.Process) (err error) {
	gone := p.WithHandle(func(h uintptr) {
		if status, _, _ := ntResumeProcess.Call(h); uint32(status) != 0 {
			err = windows.NTStatus(status).Errno()
		}
	})
	return cmp.Or(gone, os.NewSyscallError("NtResumeProcess", err))
}

// A jobAccount is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION of winnt.h.
type jobAccount struct {
	user, kernel, _, _ int64 // in units of 100 ns
	_, _, active, _    uint32
}

// Empty reports whether the job is known to have no live member.
func (j *Job) Empty() bool {
	account := jobAccount{active: 1}
	query(j, windows.JobObjectBasicAccountingInformation, &account)
	return account.active == 0
}

// Usage returns the CPU time of all processes that have been members, and the
// most memory that was committed to any one of them.
func (j *Job) Usage() (cpu time.Duration, peakMemory int64) {
	var account jobAccount
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	query(j, windows.JobObjectBasicAccountingInformation, &account)
	query(j, windows.JobObjectExtendedLimitInformation, &limits)
	return time.Duration(account.user+account.kernel) * 100, int64(limits.PeakProcessMemoryUsed)
}

// memoryLimitMessage is JOB_OBJECT_MSG_JOB_MEMORY_LIMIT of winnt.h.
const memoryLimitMessage = 10

// RefusedMemory reports whether the limit has made an allocation fail since the
// previous call.
func (j *Job) RefusedMemory() (refused bool) {
	var message uint32
	var key, pid uintptr // The job puts a PID where a pointer is expected.
	overlapped := (**windows.Overlapped)(unsafe.Pointer(&pid))
	for j.port != 0 && windows.GetQueuedCompletionStatus(j.port, &message, &key, overlapped, 0) == nil {
		refused = refused || message == memoryLimitMessage
	}
	return refused
}

// Members returns the live members of the job, up to about a thousand.
func (j *Job) Members() (members []Stat) {
	opened := make(map[int]windows.Handle)
	for _, pid := range j.pids() {
		if h, err := openProcess(pid); err == nil {
			defer windows.Close(h)
			opened[pid] = h
		}
	}
	// A PID may have been reused before it was opened, but not since.
	for _, pid := range j.pids() {
		if h, ok := opened[pid]; ok {
			members = append(members, statOf(pid, h))
		}
	}
	return slices.DeleteFunc(members, Stat.Dead)
}

func (j *Job) pids() (pids []int) {
	// This is JOBOBJECT_BASIC_PROCESS_ID_LIST of winnt.h.
	var list struct {
		_, count uint32
		pids     [1024]uintptr
	}
	query(j, windows.JobObjectBasicProcessIdList, &list)
	for _, pid := range list.pids[:min(int(list.count), len(list.pids))] {
		pids = append(pids, int(pid))
	}
	return pids
}

// JobMembers returns the live members of the job that a process has created with
// [NewPublicJob]. They can outlive that process for a moment.
func JobMembers(owner int, startTicks uint64) []Stat {
	const mayQuery = 0x4 // JOB_OBJECT_QUERY
	h, _, _ := openJobObject.Call(mayQuery, 0, uintptr(unsafe.Pointer(jobName(owner, startTicks))))
	if h == 0 {
		return nil
	}
	j := Job{handle: windows.Handle(h)}
	defer j.Close()
	return j.Members()
}

// Kill ends all members. It does not wait for them.
func (j *Job) Kill() {
	_ = windows.TerminateJobObject(j.handle, uint32(KilledCode)) // The caller checks whether they are gone.
}

// Disown removes the job's limits, so that its members outlive [Job.Close].
func (j *Job) Disown() error {
	return set(j, windows.JobObjectExtendedLimitInformation, new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION))
}

// Close releases the job.
func (j *Job) Close() {
	windows.Close(j.handle)
	if j.port != 0 {
		windows.Close(j.port)
	}
}
