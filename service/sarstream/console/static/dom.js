// Building and updating elements. Strings only ever become text nodes and attribute values.

const SVG = new Set(["svg", "path"]);
const TOAST_MS = 12_000;

/** Make an element: h("button.primary", { onclick }, "Save"). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}

const isShown = (value) => value !== false && value != null;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Make `nodes` the children. Those that are in order already stay put, and so keep the focus. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, i) => {
    if (parent.children[i] !== node) parent.insertBefore(node, parent.children[i] ?? null);
  });
}

/** Return a function that shows a Map's entries in `parent`, reusing the element of each key. */
export function keyed(parent, make, update) {
  let nodes = new Map();
  return (entries) => {
    nodes = new Map([...entries.keys()].map((key) => [key, nodes.get(key) ?? make(key)]));
    for (const [key, node] of nodes) update(node, entries.get(key));
    arrange(parent, [...nodes.values()]);
  };
}

/** Return `draw`, made to skip a call whose arguments equal the previous call's. */
export function whenChanged(draw) {
  let last;
  return (...data) => {
    if (last !== (last = JSON.stringify(data))) draw(...data);
  };
}

/** Fill an element, and hide it if that leaves it empty. */
export const tell = (element, ...children) =>
  (fill(element, children).hidden = !element.hasChildNodes());

/** A label or a file name, cut to fit, whose writing direction cannot leak into its neighbours. */
export const named = (text) => h("bdi.name", { title: text }, text);

export const field = (caption, control) => h("label.field", h("span", caption), control);

export const choice = (options, attributes = {}) =>
  h(
    "select",
    attributes,
    Object.entries(options).map(([value, text]) => h("option", { value }, text)),
  );

export const labelInput = (attributes) =>
  h("input", { list: "labels", dir: "auto", autocomplete: "off", ...attributes });

/** A button that submits no form, and that ignores clicks while its last one is being handled. */
export const button = (text, action, selector = "button", attributes = {}) =>
  h(selector, { type: "button", onclick: oneAtATime(action), ...attributes }, text);

export function oneAtATime(action) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await action();
    } finally {
      isBusy = false;
    }
  };
}

export const form = (selector, submit, ...children) =>
  h(selector, { onsubmit: (event) => (event.preventDefault(), submit()) }, children);

/** A list of [name, value] pairs, without those that have no value. */
export const facts = (pairs) =>
  h(
    "dl",
    pairs.map(([name, value]) => (value ? [h("dt", name), h("dd", value)] : null)),
  );

export const panel = (title, note, ...content) =>
  h("section.panel.stack", h("div", h("h2", title), h("p.muted", note)), content);

export const tiles = (figures) =>
  figures.map(([name, value]) => h("div.panel", h("dt", name), h("dd", value)));

export const keyHints = (hints) =>
  h(
    "p.keys",
    Object.entries(hints).map(([key, does]) => h("span", h("kbd", key), does)),
  );

/** Whether a key press belongs to a field that the user is writing in. */
export const isTyping = ({ target }) => target.matches("input, select") && target.value !== "";

/** A keydown handler that runs `actions[key]`, except while the user types. */
export const shortcuts = (actions) => (event) => {
  const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  return action(event);
};

/** Two buttons. At either end they stay focusable, so that the keyboard keeps its place. */
export function pager(turn, backText = "Previous") {
  const step = (text, by) =>
    h("button", { onclick: ({ target }) => target.ariaDisabled === "false" && turn(by) }, text);
  const [previous, next, place] = [step(backText, -1), step("Next", 1), h("span.muted")];
  const element = h("nav.pager", { "aria-label": "Pages", hidden: true }, previous, place, next);
  const show = (hasPrevious, hasNext, text) => {
    element.hidden = !hasPrevious && !hasNext;
    previous.ariaDisabled = String(!hasPrevious);
    next.ariaDisabled = String(!hasNext);
    fill(place, text);
  };
  return { element, show };
}

export const clearToast = () => fill(document.getElementById("toasts"));

export function toast(message, kind = "done") {
  const element = h(`p.toast.${kind}`, message);
  // A modal dialog hides the rest of the page, so it shows its own failures.
  const dialog = kind === "failed" && [...document.querySelectorAll("dialog[open]")].at(-1);
  const host = dialog || document.getElementById("toasts");
  host.querySelector(".toast")?.remove();
  host.append(element);
  if (!dialog) setTimeout(() => element.remove(), TOAST_MS);
}

/** Return `action`, made to tell the user when it fails. */
export const reporting =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      toast(error.message, "failed");
      if (!("status" in error)) throw error; // This is a bug in the page, not a refusal.
    }
  };

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
