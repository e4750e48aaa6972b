// Choosing a chip's label. Only Enter or a click stores one, so that no typing ever does.

import { button, form, h, keyed, labelInput, named } from "./dom.js";
import { percent } from "./format.js";
import { classOf } from "./status.js";

const GLANCE_MS = 600; // A guess that changed less than this long ago has not been read yet.

/**
 * `host` is the focusable element that shows the chip. `choose({ label, isNew, isGuess })` stores a
 * label, and `pass()` is what Confirm does for a chip that has its label already.
 */
export function chooser(host, { choose, pass }) {
  let offer = { labels: [] },
    changed = -Infinity,
    caution = "",
    digit = "";

  const input = labelInput({ "aria-label": "Label", oninput: describe });
  const confirm = h("button", "Confirm");
  const hint = h("p.hint");
  const options = h("div.options");
  const showOptions = keyed(
    options,
    (label) =>
      button([h("kbd"), named(label), h("span.figure")], () => take(label), "button.score", {
        tabindex: -1,
      }),
    (option, [label, place, share]) => {
      option.disabled = !classOf(label);
      option.ariaPressed = String(label === offer.stored);
      option.style.setProperty("--share", share ?? 0);
      Object.assign(option.firstChild, { textContent: place, hidden: !hasDigits() || place > 9 });
      option.lastChild.textContent = share === undefined ? "" : percent(share);
    },
  );

  const guess = () => (offer.guess && classOf(offer.guess)) || undefined;
  // Where a digit may well be a label or the start of a new one, it is only text.
  const hasDigits = () => guess() && !offer.labels.some(([label]) => /^\d+$/.test(label));

  const pause = () => (changed = performance.now());

  function take(label, isGuess = false) {
    reset();
    host.focus({ preventScroll: true });
    return choose({ label, isNew: !classOf(label), isGuess });
  }

  function submit() {
    if (input.value.trim()) return take(input.value.trim());
    if (offer.stored) return pass();
    if (!guess()) return input.focus();
    if (performance.now() - changed > GLANCE_MS) return take(guess(), true);
    caution = "This has just changed. Look, and confirm again.";
    describe();
  }

  /** A digit alone fills in that class of the list. With a further key, it is text. */
  function type(key) {
    const text = digit + key;
    const listed = hasDigits() && /^[1-9]$/.test(text) && offer.labels[text - 1]?.[0];
    digit = listed && classOf(listed) ? key : "";
    input.value = digit ? listed : text;
    if (!digit) input.focus();
    describe();
  }

  function describe() {
    const text = input.value.trim();
    hint.textContent = text && !classOf(text) ? "This starts a new class." : caution;
    confirm.classList.toggle("primary", Boolean(text || (guess() && !offer.stored)));
  }

  function reset() {
    input.value = digit = caution = "";
    describe();
  }

  host.addEventListener("keydown", (event) => {
    const { key, target, repeat } = event;
    if (key === "Escape") return (reset(), host.focus());
    if (key === "Enter" && repeat) return event.preventDefault();
    if (target !== host || event.metaKey || event.ctrlKey !== event.altKey) return; // Both: AltGr.
    if (key === "Enter") submit();
    else if (key === "Backspace") reset();
    else if ([...key].length === 1 && key !== " ") type(key);
    else return;
    event.preventDefault();
  });
  host.addEventListener("blur", () => (digit = ""));

  /** `labels` are [label, share?] pairs. `guess` is what Confirm stores if nothing is typed. */
  function show(now) {
    const isSame = now.chip === offer.chip;
    if (isSame && offer.labels.length && now.guess !== offer.guess) pause();
    offer = now;
    if (!isSame) reset();
    input.placeholder = guess() || offer.stored ? "Other label" : "Type a label";
    showOptions(new Map(offer.labels.map(([label, share], i) => [label, [label, i + 1, share]])));
    describe();
  }

  return {
    element: h("div", form("form.decide", submit, input, confirm), hint),
    options,
    show,
    pause,
  };
}
