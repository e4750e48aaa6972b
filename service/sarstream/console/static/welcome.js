// What to do while there is no model.

import { fill, h, whenChanged } from "./dom.js";

export function welcome() {
  const url = new URL(".", location).href.replace(/\/$/, "");
  const progress = h("p");
  const step = (text, command) => h("div", h("p.muted", text), h("pre", command));
  const element = h(
    "section.panel.welcome.stack",
    h("h2", "There is no model yet"),
    progress,
    step(
      "Send a folder that holds one folder of chips for each class:",
      `sarstream send FOLDER --url ${url}`,
    ),
    step("Or post one file:", `curl --data-binary @chip.png '${url}/samples?label=T72'`),
    step("With no chips at hand, start a second service on simulated ones:", "sarstream demo"),
  );
  const show = whenChanged((classes) =>
    fill(
      progress,
      [
        "The first appears once two classes have a chip each.",
        "One class has chips. Send a chip of a second class.",
      ][classes] ?? "The first one is being learned.",
      " This page updates by itself.",
    ),
  );
  const update = (status) => {
    element.hidden = status.version !== null;
    show(status.classes.size);
  };
  return { element, update };
}
