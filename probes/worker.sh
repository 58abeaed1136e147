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
elif [ -e "$dir/setup.sh" ]; then
	. "$dir/setup.sh"
fi
exec 0<>"$dir/$hold"
exec 0<"$dir/$hold"
echo "$$ $state $model" 1<>"$dir/reports"
read -r order
case $order in
die) kill -9 $$ ;;
succeed) echo "$$ succeeded $model" 1<>"$dir/reports" ;;
esac
exit 0
