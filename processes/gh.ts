/** The environment in which GitHub's `gh` asks nothing and prints only its answer. */
export const QUIET_GH = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' };
