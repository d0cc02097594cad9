// A net in time: set the input spikes, and tick through what the neurons make of them.

import { choices } from "../shared/controls.js";
import { createDiagram } from "../shared/diagram.js";
import { fill, hint, html, panel, paragraphs } from "../shared/dom.js";
import { createTransport } from "../shared/transport.js";
import { equation } from "../shared/words.js";

export function createTime({ catalogue, channel, remember }, settings) {
  const send = channel();
  const titles = Object.entries(catalogue.nets).map(([name, net]) => [name, net.title]);
  const story = html("p", { class: "story" }, catalogue.nets[settings.net].story);
  const clock = html("h2", { role: "status" });
  const raster = html("div", { class: "raster" });
  const timing = hint();
  const words = html("div", { class: "equations" });
  const diagram = createDiagram();
  const transport = createTransport({ label: "Tick", show, pace: () => ({ pause: 700 }) });
  let run;

  function choose(net) {
    Object.assign(settings, { net, spikes: structuredClone(catalogue.nets[net].spikes), tick: 0 });
    story.textContent = catalogue.nets[net].story;
    simulate();
  }

  async function simulate() {
    const reply = await send("time", { net: settings.net, spikes: settings.spikes });
    if (!reply) return;
    run = reply;
    fill(words, paragraphs(run.words.map(equation)));
    const delays = run.diagram.links.map((link) => link.delay);
    timing.hidden = !delays.some(Boolean);
    timing.textContent = delays.every(Boolean)
      ? "Every wire takes one tick to deliver a spike."
      : "A wire marked t−1 takes one tick; the others are instant.";
    transport.load(run.signals.length - 1, settings.tick);
  }

  function cell(node, signal, tick) {
    const spike = run.signals[tick][signal] > 0;
    const look = ["beat", tick === settings.tick && "now"];
    const label = `${node.name} at tick ${tick}`;
    if (node.threshold !== null) {
      const shown = spike && tick <= settings.tick;
      return html("span", {
        class: [look, shown && "spike"],
        ...(shown && { role: "img", "aria-label": label }),
      });
    }
    function onclick() {
      settings.spikes[signal][tick] = Number(!spike);
      simulate();
    }
    return html("button", {
      class: [look, spike && "spike"],
      onclick,
      "aria-pressed": spike,
      "aria-label": label,
      "data-key": label,
    });
  }

  function show(now) {
    if (!run) return;
    settings.tick = now;
    clock.textContent = `Tick ${now}`;
    const { signals } = run;
    raster.style.setProperty("--ticks", signals.length);
    fill(
      raster,
      html("span", {}),
      signals.map((_, tick) => html("small", { class: tick === now && "now" }, tick)),
      run.diagram.nodes.map((node, signal) => [
        html(node.outputs.length ? "b" : "span", { class: "name" }, node.name),
        signals.map((_, tick) => cell(node, signal, tick)),
      ]),
    );
    const arriving = (link) => signals[now - link.delay]?.[link.source] > 0;
    diagram.show({ diagram: run.diagram, signals: signals[now], arriving });
    remember();
  }

  if (settings.spikes) simulate();
  else choose(settings.net);
  return {
    model: () => run?.model,
    parts: [
      html("div", { class: "toolbar" }, choices("Nets", titles, settings.net, choose), story),
      html(
        "div",
        { class: "columns wide-right" },
        panel(
          null,
          clock,
          hint("Click an input’s boxes to give it spikes, then step through time."),
          raster,
          transport.element,
        ),
        panel("The net", diagram.element, timing, words),
      ),
    ],
  };
}
