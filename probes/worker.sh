# This script is the command of a task. It reports that it has started, and which
# model it was given. It then runs until the case writes an order to the named
# pipe "hold", closes that pipe, or dies.
#
# It uses no descriptor above 2, because one of them may be the target's lock.
# Opening a named pipe for both reading and writing never blocks.
dir=${0%/*} hold=hold state=started
case "$(export -p) $*" in
*probes-model-new*) model=probes-model-new ;;
*) model=other ;;
esac
if [ "$1" = probes-child ]; then
	trap '' TERM
	hold=hold-child state=child
elif [ "$1" = probes-retitled ]; then
	# This name also misleads a parser that splits /proc/PID/stat at spaces.
	printf 'a) Z 1 (b' 2>/dev/null >"/proc/$$/comm"
	state=retitled
elif [ -e "$dir/setup.sh" ]; then
	. "$dir/setup.sh"
fi
exec 0<>"$dir/$hold"
exec 0<"$dir/$hold"
echo "$$ $state $model" 1<>"$dir/reports"
read -r order
case $order in
die) kill -9 $$ ;;
retitle)
	# A shell cannot overwrite its arguments and environment, but exec replaces both and keeps the PID.
	ln -s "$0" "$dir/title" && exec env -i /bin/sh "$dir/title" probes-retitled
	;;
succeed) echo "$$ succeeded $model" 1<>"$dir/reports" ;;
esac
exit 0
