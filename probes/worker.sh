# The worker of a task. It reports that it has started, and which model it was
# given, then lives until the scene closes its end of "hold", or dies.
# A named pipe opened for reading and writing at once never waits for a peer.
dir=${0%/*}
exec 3<>"$dir/hold" 4<"$dir/hold" 3>&-
case "$(export -p) $*" in
*probes-model-new*) model=probes-model-new ;;
*) model=other ;;
esac
echo "$$ $model" 1<>"$dir/started"
read -r _ <&4
exit 0
