// The server turns the address and an edit into a whole view. This file only sends edits, and shows views.

const main = document.querySelector("main");
const narrow = matchMedia("(max-width: 560px)");
const byId = (id) => document.getElementById(id);

const waiting = [];
let address = location.search.slice(1);
let view = null;
let isSending = false;

function showControls() {
  for (const [name, { value, options }] of Object.entries(view.menus)) {
    byId(name).replaceChildren(...options.map((option) => new Option(option, option, false, option === value)));
  }
  for (const [name, { text, stops, place, fixed }] of Object.entries(view.numbers)) {
    const control = byId(`control-${name}`);
    const [slider, box] = control.querySelectorAll("input");
    if (!slider.isHeld) {
      Object.assign(slider, { max: stops.length - 1, value: place, stops });
    }
    slider.setAttribute("aria-valuetext", text);
    if (!box.isBeingTyped) box.value = text;
    slider.disabled = box.disabled = Boolean(fixed);
    if (fixed) control.dataset.fixed = fixed;
    else delete control.dataset.fixed;
  }
}

function showResults() {
  for (const [id, text] of Object.entries(view.texts)) byId(id).textContent = text;
  for (const [id, html] of Object.entries(view.html)) byId(id).innerHTML = html;
  Object.assign(byId("plot"), { src: view.plot, hidden: false });
  byId("waiting").hidden = true;
  byId("unpin").disabled = !view.is_pinned;
  byId("settings").href = `experiment.toml?${address}`;
  byId("figure").href = `convergence.png?${address}`;
  history.replaceState(null, "", `?${address}`);
}

// Edits go one at a time, each from the state that the last one gave. A refusal stays until all have been shown.
async function sendWaiting() {
  isSending = true;
  main.ariaBusy = "true";
  const messages = new Set();
  while (waiting.length) {
    const asked = new URLSearchParams({ ...waiting.shift(), ...(narrow.matches && { narrow: "" }) });
    try {
      view = await (await fetch(`view?${address}&${asked}`)).json();
      address = view.address;
      showResults();
      messages.add(view.texts.message);
    } catch {
      messages.add("Not changed: the explorer did not answer. See the terminal in which it was started.");
    }
    byId("message").textContent = [...messages].filter(Boolean).join("\n");
  }
  if (view) showControls();
  isSending = false;
  main.ariaBusy = "false";
}

function send(asked) {
  waiting.push(asked);
  if (!isSending) sendWaiting();
}

const edit = (name, text) => send({ edit: name, to: text });

for (const control of document.querySelectorAll(".control")) {
  const { name } = control.dataset;
  const [slider, box] = control.querySelectorAll("input");
  slider.addEventListener("pointerdown", () => (slider.isHeld = true));
  slider.addEventListener("input", () => {
    if (waiting.at(-1)?.edit === name) waiting.pop(); // a drag sends only where it has got to
    edit(name, slider.stops[slider.value]);
  });
  box.addEventListener("input", () => (box.isBeingTyped = true));
  box.addEventListener("change", () => {
    box.isBeingTyped = false;
    edit(name, box.value);
  });
  box.addEventListener("blur", () => (box.isBeingTyped = false));
}
for (const ending of ["pointerup", "pointercancel"]) {
  addEventListener(ending, () => {
    const held = [...document.querySelectorAll("input")].filter((input) => input.isHeld);
    held.forEach((slider) => (slider.isHeld = false));
    if (held.length && view && !isSending) setTimeout(showControls);
  });
}
for (const menu of document.querySelectorAll("select")) menu.addEventListener("change", () => edit(menu.id, menu.value));
for (const button of document.querySelectorAll("[data-story]")) {
  button.addEventListener("click", () => edit("story", button.dataset.story));
}
byId("pin").addEventListener("click", () => edit("pin", "on"));
byId("unpin").addEventListener("click", () => edit("pin", "off"));
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
narrow.addEventListener("change", () => send({}));
send({});
