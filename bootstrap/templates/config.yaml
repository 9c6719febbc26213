# Overrides loopd.yaml in the project, and ~/.config/loopd/config.yaml. It is read at start and on resume.
# The commented values are the defaults, or examples where there is none. `loopd schema` prints every key.

# architect:
#   agent: claude       # claude, codex, gemini, opencode, acp, command, external; default: the first CLI on PATH
#   model: NAME
# executor:
#   agent: codex
#   sandbox: false      # false: it has your rights. true: its CLI's own sandbox
# reviewer:
#   agent: codex        # tries the finished work in a copy; default: no review

# limits:
#   dispatches: 100
#   run_time: 12h
#   cost_usd: 20        # no default
#   turn_time: 60m
#   check_time: 15m

# checks: {default: [npm test], env: {CI: true}}
# approve: [dispatch, completion]
# notify: [prog, arg]   # gets each event as JSON on stdin
# ntfy: {server: https://ntfy.example.org, topic: LONG-AND-RANDOM, token_env: NTFY_TOKEN, replies: false}
# webhook: {url_env: SLACK_WEBHOOK}
# services: {web: {run: npm start, ready: "curl -fs localhost:$PORT"}}
# worktree: {copy: [.env], setup: npm ci}
# schedule: {window: "* 22-23,0-6 * * *", timezone: Europe/Oslo}
