# Claude Code runs this inside its sandbox before each command, in the user's shell, which may be zsh.

# On Linux the sandbox covers each missing file that it protects, such as .bashrc, with a device. `git add -A` fails
# on those, so they join the user's own ignored files.
loopd_ignored=$(sh -c '
  cd "$1" && prefix=$(git rev-parse --show-prefix) || exit
  devices=$(for name in * .* .claude/*; do [ -c "$name" ] && printf "/%s%s\n" "$prefix" "$name"; done)
  [ -n "$devices" ] || exit
  own=$(git config --path core.excludesFile) || own=${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore
  file=${TMPDIR:-/tmp}/loopd-ignored-$(pwd | cksum | tr " " -)
  draft=$(mktemp "$file.XXXXXX") || exit
  { cat "$own"; echo; printf "%s\n" "$devices" | sed "s/[][*?\\\\]/\\\\&/g"; } >"$draft"
  mv "$draft" "$file" && printf %s "$file"
' sh "$loopd_folder" 2>/dev/null)
if [ -n "$loopd_ignored" ]; then
  export "GIT_CONFIG_KEY_${GIT_CONFIG_COUNT:-0}=core.excludesFile" "GIT_CONFIG_VALUE_${GIT_CONFIG_COUNT:-0}=$loopd_ignored"
  export GIT_CONFIG_COUNT=$((${GIT_CONFIG_COUNT:-0} + 1))
fi

# npm cannot install without writing to its cache. With no network, the user's filled one is of more use.
if [ "$loopd_network" = true ] && [ ! -w "${npm_config_cache:-$HOME/.npm}" ]; then
  export npm_config_cache="${TMPDIR:-/tmp}/npm-cache"
fi
