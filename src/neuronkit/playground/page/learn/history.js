// A small chart of mistakes or loss against epochs, filled in as far as learning has got.

import { fitted, html, svg } from "../shared/dom.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [104, 34, 8, 84];

/** `show({ values, epoch, bars })` takes [epoch, value] pairs. */
export function createHistory(title) {
  const host = html("div", { class: "history" });
  const show = fitted(host, ({ values, epoch, bars }, width) => {
    const highest = Math.max(...values.map(([, value]) => value)) || 1;
    const last = values.at(-1)[0];
    const slot = Math.min(bars ? 40 : Infinity, (width - LEFT - 12) / last);
    const x = (at) => LEFT + slot * (bars ? at - 0.5 : at);
    const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / highest;
    const curve = (pairs, look) =>
      svg("polyline", {
        points: pairs.map(([at, value]) => [x(at), y(value)]).join(" "),
        class: look,
      });
    const bar = ([at, value]) =>
      svg("rect", {
        x: x(at) - 0.4 * slot,
        y: y(value) - 2,
        width: 0.8 * slot,
        height: BOTTOM - y(value) + 2,
        class: at <= epoch ? "done" : "ahead",
      });
    return svg(
      "svg",
      { width, height: HEIGHT, role: "img", "aria-label": title },
      svg("path", { d: `M${LEFT},${BOTTOM} H${width}`, class: "outline" }),
      bars
        ? values.map(bar)
        : [
            curve(values, "ahead"),
            curve(
              values.filter(([at]) => at <= epoch),
              "done",
            ),
          ],
      [0, highest].map((value) =>
        svg("text", { x: LEFT - 6, y: y(value), class: "tick end" }, +value.toFixed(2)),
      ),
      [...new Set([values[0][0], last])].map((at) =>
        svg("text", { x: x(at), y: BOTTOM + 12, class: "tick" }, at),
      ),
    );
  });
  return { element: html("div", {}, html("h3", {}, title), host), show };
}
