# shellcheck shell=bash
# Prepares Wine and a Go toolchain for Windows, once for each version of Go. It is sourced by run.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/redhanded-wine/$(go env GOVERSION)
goroot=$cache/go
export WINEPREFIX=$cache/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8

# cross runs the go command of Linux on the source in goroot, and builds for Windows.
cross() { GOROOT=$goroot GOTOOLCHAIN=local GOOS=windows GOARCH=amd64 CGO_ENABLED=0 "$goroot/bin/go" "$@"; }

build_toolchain() {
  rm -rf "$goroot"
  mkdir -p "$goroot"
  cp -RL "$(go env GOROOT)"/{VERSION,go.env,bin,lib,pkg,src} "$goroot"
  chmod -R u+w "$goroot"
  # Wine 8 lacks the newer call that deletes files, and says so with an error that Go does not expect.
  sed -i 's/^var TestDeleteatFallback bool$/& = true/' "$goroot/src/internal/syscall/windows/at_windows.go"
  cd "$goroot/src" || exit
  cross build -o "$goroot/pkg/tool/windows_amd64/" cmd/asm cmd/compile cmd/link cmd/vet
  cross build -o "$goroot/bin/go.exe" cmd/go
}

# Go takes random bytes from bcryptprimitives.dll, which Wine 8 lacks. This one forwards the call to an older name.
build_prefix() {
  wine wineboot --init
  cd "$WINEPREFIX/drive_c/windows/system32" || exit
  echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' > random.def
  x86_64-w64-mingw32-as -o empty.o /dev/null
  x86_64-w64-mingw32-ld --shared --entry 0 -o bcryptprimitives.dll empty.o random.def
  wineserver --wait
}

# Two PID namespaces cannot share Wine's server.
mkdir -p "$cache"
exec 9> "$cache/lock"
flock 9

[ -f "$goroot/bin/go.exe" ] || (build_toolchain)
[ -f "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ] || (build_prefix)
