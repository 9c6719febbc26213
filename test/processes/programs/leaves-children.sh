# Leaves one child of each kind, and writes their pids to the file $1. With `stay` as $2, it does not exit.
child='echo $$ >> "$0"; exec sleep 600'
sh -c "$child" "$1" &
nohup sh -c "$child" "$1" > /dev/null 2>&1 &
setsid sh -c "$child" "$1" &
env -i PATH="$PATH" sh -c "$child" "$1" &
setsid sh -c "env -i PATH=\"\$PATH\" sh -c '$child' \"\$0\" & exec sleep 600" "$1" &
until [ "$(cat "$1" 2> /dev/null | wc -l)" -ge 5 ]; do sleep 0.01; done
echo ready
[ "$2" != stay ] || exec sleep 600
