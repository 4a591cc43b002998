// What ties the browser's tab to its work on the server: the address, and a token in the tab's own storage.
/** @import { Earlier } from "./messages.js" */

const PAUSE_MS = 120; // Safari refuses more than 100 changes in ten seconds.
const STORED = `dbscan-explorer ${import.meta.url}`;
const arrival = /** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType("navigation")[0]);
// After a reload, Back or Forward, the tab's own work is newer than the address.
const link = arrival?.type === "navigate" ? location.search.slice(1) : null;
let timer = 0;
let written = -Infinity;
let current = "";
let kept = "";
/** @type {Earlier | null} */
let earlier = null;

/**
 * Replaces the entry in the history, where st.query_params would add one for every setting.
 * @param {string | null} query
 */
export function showAddress(query) {
  if (query === null) return;
  clearTimeout(timer);
  const page = location.pathname;
  const write = () => {
    written = performance.now();
    if (location.pathname === page) history.replaceState(history.state, "", `?${query}`);
  };
  if (location.search !== `?${query}`) timer = setTimeout(write, written + PAUSE_MS - performance.now());
}

/** A browser may deny it to a frame, such as a notebook's. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/**
 * The session that this tab had before this one, which the server then goes on from.
 * @param {string} session
 */
export function earlierSession(session) {
  if (session !== current) {
    const before = kept || storage()?.getItem(STORED);
    const query = current ? location.search.slice(1) : link;
    earlier = before ? { session: before, query, reconnected: Boolean(current) } : null;
    current = session;
  }
  return earlier;
}

/**
 * Only once the server has answered does this session hold the tab's work. Until then a reload needs the last one.
 * @param {string} session
 */
export function keepSession(session) {
  if (session !== current || session === kept) return;
  earlier = null;
  storage()?.setItem(STORED, (kept = session));
}
