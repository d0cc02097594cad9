// A net in time: set the input spikes, and tick through what the neurons make of them.

import { choices } from "../shared/controls.js";
import { networkDiagram } from "../shared/diagram.js";
import { el, hint, panel, paragraphs, resultOf } from "../shared/dom.js";
import { transport } from "../shared/transport.js";
import { equation, signed } from "../shared/words.js";

export function drawTime(store, catalogue) {
  const { net, playing } = store.state;
  const spikes = store.state.spikes ?? catalogue.nets[net].spikes;
  const run = store.ask("time", { net, spikes }, { overlap: true });
  const last = spikes[0].length - 1;
  const now = Math.min(store.state.tick, last);
  const shown = run.asked?.net === net && run.last.signals.length === last + 1 && run.last;
  const titles = Object.entries(catalogue.nets).map(([name, lesson]) => [name, lesson.title]);
  const choose = (name) => store.edit({ net: name, spikes: null, tick: 0, playing: false });
  return {
    model: run.current?.model,
    fileName: net,
    suits: (format) => catalogue.exports[format].keepsTime,
    parts: [
      el(
        "div",
        { class: "toolbar" },
        choices("Nets", titles, net, choose),
        el("p", { class: "story" }, catalogue.nets[net].story),
      ),
      el(
        "div",
        { class: "columns wide-right" },
        panel(
          null,
          el(
            "div",
            { class: "status", role: "status", "aria-live": playing ? "off" : "polite" },
            el("h2", {}, `Tick ${now}`),
            shown && el("p", { class: ["hint", resultOf(run)] }, happenings(shown, now)),
          ),
          hint("Click an input’s boxes to give it spikes, then step through time."),
          shown && raster(store, spikes, run, now),
          transport(store, { name: "tick", label: "Tick", last, pause: 700 }),
        ),
        el(
          "div",
          { class: ["panel", resultOf(run)] },
          el("h2", {}, "The net"),
          shown && theNet(shown, now),
        ),
      ),
    ],
  };
}

function happenings({ diagram, signals, thresholds }, now) {
  const neurons = diagram.nodes
    .map((node, at) => ({ ...node, fires: signals[now][at] > 0, present: thresholds[now][at] }))
    .filter((node) => node.threshold !== null);
  const firing = neurons.filter((node) => node.fires).map((node) => node.name);
  const tired = neurons
    .filter((node) => node.present !== node.threshold)
    .map((node) => ` Fatigue has raised the threshold of ${node.name} to ${signed(node.present)}.`);
  return `${firing.length ? `Firing: ${firing.join(", ")}.` : "No neuron fires."}${tired.join("")}`;
}

/** The inputs' rows follow the settings at once, and the neurons' rows follow the run. */
function raster(store, spikes, run, now) {
  const { diagram, signals } = run.last;

  function cell({ name, threshold }, signal, tick) {
    const look = ["beat", tick === now && "now"];
    const label = `${name} at tick ${tick}`;
    if (threshold !== null) {
      const seen = signals[tick][signal] > 0 && tick <= now;
      const named = seen && { role: "img", "aria-label": label };
      return el("span", { class: [look, seen && "spike", resultOf(run)], ...named });
    }
    const spike = spikes[signal][tick] > 0;
    const flipped = () => spikes.with(signal, spikes[signal].with(tick, Number(!spike)));
    return el("button", {
      class: [look, spike && "spike"],
      onclick: () => store.edit({ spikes: flipped() }),
      "aria-pressed": spike,
      "aria-label": label,
    });
  }

  return el(
    "div",
    { class: "raster", style: { "--ticks": signals.length } },
    el("span", {}),
    signals.map((_, tick) => el("small", { class: tick === now && "now" }, tick)),
    diagram.nodes.map((node, signal) => [
      el(node.outputs.length ? "b" : "span", { class: "name" }, node.name),
      signals.map((_, tick) => cell(node, signal, tick)),
    ]),
  );
}

function theNet({ diagram, signals, thresholds, words }, now) {
  const arriving = (link) => signals[now - link.delay]?.[link.source] > 0;
  const delays = diagram.links.map((link) => link.delay);
  const timing = delays.every(Boolean)
    ? "Every wire takes one tick to deliver a spike."
    : "A wire marked t−1 takes one tick; the others are instant.";
  return [
    networkDiagram({ diagram, signals: signals[now], thresholds: thresholds[now], arriving }),
    delays.some(Boolean) && hint(timing),
    el("div", { class: "equations" }, paragraphs(words.map(equation))),
  ];
}
