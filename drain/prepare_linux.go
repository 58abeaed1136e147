package drain

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

// prepare makes this process a supervisor of the given kind.
func prepare(m mode) error {
	//mutate:ignore literal: the kernel does not read the zero
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(unsafe.StringData("drain\x00"))), 0)

	// Catch signals instead of ignoring them, because commands would inherit an
	// ignored signal. Nothing reads this channel.
	//mutate:ignore there is no signal 65
	const lastSignal = 64
	discarded := make(chan os.Signal, 1)
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		//mutate:ignore logic: to catch these two as well would only cost time
		if sig != unix.SIGCHLD && sig != unix.SIGURG { // These are harmless and frequent.
			jobcontrol.Catch(discarded, sig)
		}
	}

	if m == subreaper {
		//mutate:ignore literal: any value but 0 turns it on, and the kernel does not read the zeros
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	if os.Getpid() != 1 {
		return unix.EINVAL // The mounts below would affect another namespace.
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	namespace, offline := strings.CutSuffix(string(m), string(withNetwork))
	if offline {
		if err := startLoopback(); err != nil {
			return err
		}
		// Turn off TIME_WAIT, in which many short commands would leave all the ports. If the
		// kernel refuses, the commands still work with its default.
		_ = os.WriteFile("/proc/sys/net/ipv4/tcp_max_tw_buckets", []byte("0"), 0)
	}
	if mode(namespace) == userNamespace {
		return dropCapabilities()
	}
	return nil
}

// startLoopback brings up the loopback interface, which is down in a new network namespace.
func startLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// dropCapabilities ensures that this thread's children have no capabilities. It
// empties the bounding set too, because exec grants that set to a process with
// user ID 0.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		//mutate:ignore literal: the kernel does not read the zeros
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		//mutate:ignore error: the kernel's errors come unwrapped
		if errors.Is(err, unix.EINVAL) {
			break // There are no more capabilities.
		}
		if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
