// The page's address: #view?options. It holds all that Reload, Back and a shared link must keep.
// The option `sample` opens a sample over any view. Each history entry has its scroll position.

export function here() {
  const [view, search] = location.hash.slice(1).split(/\?(.*)/s);
  const { sample, ...query } = Object.fromEntries(new URLSearchParams(search));
  return { view, query, sample };
}

export function link(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `#${view}?${new URLSearchParams(given)}` : `#${view}`;
}

export function go(address, { replace = false, state = null } = {}) {
  keepScroll();
  history[replace ? "replaceState" : "pushState"](state, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function openSample(id) {
  const { view, query, sample } = here();
  const state = { scroll: scrollY, isOverView: true };
  if (!sample) go(link(view, { ...query, sample: id }), { state });
}

export function closeSample() {
  const { view, query, sample } = here();
  if (!sample) return;
  if (history.state?.isOverView) history.back();
  else go(link(view, query), { replace: true });
}

/** Scroll to where this entry was left, once `loading` has given the page its height. */
export async function restoreScroll(loading) {
  const [address, top] = [location.hash, history.state?.scroll ?? 0];
  scrollTo(0, top);
  await loading;
  if (top && location.hash === address) scrollTo(0, top);
}

const keepScroll = () => history.replaceState({ ...history.state, scroll: scrollY }, "");

history.scrollRestoration = "manual";
for (const type of ["scrollend", "beforeunload"]) addEventListener(type, keepScroll);
addEventListener("click", ({ target }) => target.closest("a") && keepScroll());
