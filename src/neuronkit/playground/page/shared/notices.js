// A view's error message and progress bar. They float, so that the work stays where it is.

import { button } from "./controls.js";
import { html } from "./dom.js";

export function createNotices() {
  let errorOwner;
  let workOwner;
  let cancelWork;
  const message = html("p", { role: "alert" });
  const dismiss = button("Dismiss", () => (error.hidden = true));
  const error = html("div", { class: "notice error", hidden: true }, message, dismiss);
  const stage = html("span", {});
  const bar = html("progress", { "aria-label": "Progress" });
  const cancel = button("Cancel", () => cancelWork());
  const work = html("div", { class: "notice", hidden: true }, stage, bar, cancel);

  return {
    element: html("div", { class: "notices" }, error, work),
    report(text, owner) {
      errorOwner = owner;
      error.hidden = false;
      message.textContent = text;
    },
    busy(owner, progress, onCancel) {
      [workOwner, cancelWork] = [owner, onCancel];
      work.hidden = false;
      stage.textContent = progress.stage;
      if (progress.share) bar.value = progress.share;
      else bar.removeAttribute("value");
    },
    /** This owner has nothing running, and its last error no longer holds. */
    idle(owner) {
      if (owner === workOwner) work.hidden = true;
      if (owner === errorOwner) error.hidden = true;
    },
  };
}
