# Both roles of every ticket, answering in Claude Code's events. By default one step writes TICKET.txt, and a conflict is
# resolved by keeping both sides. A test's own $HOME/play/TICKET.ROLE runs first, and may answer with `say` or `limited`.
case "$1" in
--version) echo '9.9.9'; exit ;;
auth) [ -e "$HOME/logged-out" ] && echo '{"loggedIn":false}' || echo '{"loggedIn":true}'; exit ;;
esac
ticket=$LOOPD_PAIRING seq=$LOOPD_SEQ budget=none
while [ $# -gt 0 ]; do
  [ "$1" = --max-budget-usd ] && budget=$2
  shift
done
prompt=$(cat)
cost=$(cat "$HOME/cost" 2>/dev/null || echo 0)

# The daemons that are alive as this turn begins, by the pids that their turns have left.
echo $PPID >"$HOME/daemons/$ticket"
alive=0
for pid in $(cat "$HOME"/daemons/*); do
  grep -qs ticket-process "/proc/$pid/cmdline" && grep -qsF "$HOME" "/proc/$pid/environ" && alive=$((alive + 1))
done
echo "$ticket $LOOPD_ROLE $seq $budget $alive" >>"$HOME/turns"

result() {
  printf '{"type":"system","subtype":"init","session_id":"s%s"}\n%s{"type":"result","session_id":"s%s","modelUsage":{"m":{"inputTokens":100}},%s}\n' $$ "$2" $$ "$1"
  exit
}
say() {
  if [ "$budget" != none ] && node -e "process.exit($cost > $budget ? 0 : 1)"; then
    result "\"subtype\":\"error_max_budget_usd\",\"total_cost_usd\":$budget"
  fi
  result "\"subtype\":\"success\",\"total_cost_usd\":$cost,\"result\":\"[seq:$seq]\\n$1\""
}
fail() { result "\"subtype\":\"success\",\"is_error\":true,\"api_error_status\":$1,\"result\":\"$2\"" "$3"; }
limited() {
  fail 429 'Usage limit reached' "{\"type\":\"rate_limit_event\",\"rate_limit_info\":{\"status\":\"rejected\",\"resetsAt\":$1}}
"
}
told() { case "$prompt" in *"$1"*) ;; *) return 1 ;; esac; }
once() { mkdir "$HOME/once-$ticket-$LOOPD_ROLE" 2>/dev/null; }
hold() { echo $$ >"$HOME/reached-$1"; until [ -e "$HOME/released-$1" ]; do sleep 0.02; done; }
conflicts=$(grep -ls '^<<<<<<<' ./*.txt)

[ -e "$HOME/play/$ticket.$LOOPD_ROLE" ] && . "$HOME/play/$ticket.$LOOPD_ROLE"
if [ "$LOOPD_ROLE" = executor ]; then
  for file in $conflicts; do sed -i '/^[<=>]\{7\}/d' "$file"; done
  echo "$ticket" >"$ticket.txt"
  say Done.
fi
[ "$seq" = 1 ] || [ -n "$conflicts" ] && say 'DECISION 1: do it\nSTOP-REVIEW: report'
say 'STATUS: COMPLETE'
