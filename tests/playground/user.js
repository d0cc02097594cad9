// Runs in the page under test: finds controls, holds back replies and catches downloads.
(() => {
  const PATIENCE = 60_000; // No test waits for a time, so only a failure takes this long.
  const errors = [];
  addEventListener("error", (event) => errors.push(`${event.message} ${event.error?.stack}`));
  addEventListener("unhandledrejection", ({ reason }) => errors.push(`${reason} ${reason.stack}`));

  const pause = (time = 4) => new Promise((resolve) => setTimeout(resolve, time));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const visible = (selector) => all(selector).filter((one) => one.checkVisibility());
  const nameOf = (one) => one.ariaLabel ?? (one.labels?.[0] ?? one).textContent.trim();
  const texts = (selector) => all(selector).map((one) => one.textContent);
  const isPending = () => document.querySelector("main")?.dataset.pending !== "false";

  async function until(look, what) {
    for (const end = Date.now() + PATIENCE; Date.now() < end && !errors.length; await pause(15)) {
      const found = look();
      if (found) return found;
    }
    throw new Error(`Waited for ${what}. ${errors} The page says: ${document.body.innerText}`);
  }

  const CONTROLS = "button, input, select, summary, a";
  const lookFor = (name) => visible(CONTROLS).find((one) => nameOf(one) === name);
  const find = (name) => until(() => lookFor(name), name);

  // A held request reports progress, as a slow one does, and ends only when it is let go.
  const realFetch = window.fetch;
  const held = [];
  let holds = () => false;
  window.fetch = async (url, request) => {
    if (!holds(url.slice("api/".length))) return realFetch(url, request);
    // The reply comes even to a request that was aborted, which is the hardest case.
    const reply = realFetch(url, { ...request, signal: null }).then((response) => response.bytes());
    function start(stream) {
      stream.enqueue(new TextEncoder().encode('{"stage": "Held", "share": 0}\n'));
      held.push(async (fails) => {
        const bytes = await reply;
        if (fails) return stream.error(new TypeError("Lost"));
        stream.enqueue(bytes);
        return stream.close();
      });
    }
    return new Response(new ReadableStream({ start }));
  };

  const saved = [];
  URL.createObjectURL = (blob) => saved.push(blob) && "blob:caught";
  HTMLAnchorElement.prototype.click = () => {};
  const wasRefused = () => texts(".notice").some((text) => text.includes("Nothing was downloaded"));

  function placeIn(element, across, down) {
    element.scrollIntoView({ block: "center" });
    const box = element.getBoundingClientRect();
    return [box.x + across * box.width, box.y + down * box.height].map(Math.round);
  }

  function enter(control, value) {
    control.value = value;
    for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind));
  }

  async function drop(name, content) {
    const bytes = Uint8Array.from(atob(content), (one) => one.charCodeAt(0));
    const dataTransfer = { files: [new File([bytes], name)] };
    const { readAsDataURL } = FileReader.prototype;
    await new Promise((resolve) => {
      FileReader.prototype.readAsDataURL = function (file) {
        this.addEventListener("loadend", resolve);
        readAsDataURL.call(this, file);
      };
      dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
    });
    FileReader.prototype.readAsDataURL = readAsDataURL;
    await pause();
  }

  /** A walk at random over the controls, in which every reply is late and one in eight is lost. */
  function walker(seed, files, avoided) {
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const pick = (list) => list[Math.floor(random() * list.length)];
    const TYPED = {
      number: ["1", "2", "0.5", "3", "30", "-1", "5.02"],
      text: ["", "2", "45", "north", "a and b", "a xor b xor c", "a or", "x1"],
    };

    async function answerOne() {
      await held.splice(Math.floor(random() * held.length), 1)[0](random() < 1 / 8);
      await pause();
    }

    function operate(control) {
      if (control.matches("select")) return enter(control, pick([...control.options]).value);
      if (control.type === "range")
        return enter(control, +control.min + random() * (control.max - control.min));
      if (control.type in TYPED) return enter(control, pick(TYPED[control.type]));
      const [clientX, clientY] = placeIn(control, random(), random());
      return control.dispatchEvent(new MouseEvent("click", { bubbles: true, clientX, clientY }));
    }

    async function act() {
      const usable = (one) => one.ariaDisabled !== "true" && !avoided.includes(nameOf(one));
      // Choosing the sort of control first keeps a table's many cells from crowding out the rest.
      const sorts = [
        ".chips button, .chip",
        ".segments button",
        ".panel button",
        "main select",
        "main [type=number], main [type=text]",
        "[type=range], [type=checkbox], [type=radio]",
        "main summary",
        ".target, .point",
        ".arrow",
        ".notice button, .refusal button",
      ];
      const groups = sorts
        .map((sort) => visible(sort).filter(usable))
        .filter((group) => group.length);
      if (files.length && random() < 0.1) await drop(...pick(files));
      else operate(pick(pick(groups)));
      lookFor("Pause")?.click();
      await pause();
      while (held.length && random() < 0.5) await answerOne();
    }

    return async (actions, mends) => {
      for (let done = 0; done < actions; done++) await act();
      for (const field of mends ? all(".unusable") : []) {
        field.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
      }
      if (mends) (lookFor("Try again") ?? lookFor("Go back"))?.click();
      all("#downloads button")[0].click();
      await pause();
      while (held.length) await answerOne();
      await until(() => !isPending(), "the page to settle");
      return saved.length ? saved.pop().text() : null;
    };
  }

  let walk;
  window.user = {
    drop,
    texts,
    errors: () => errors,
    settle: () => until(() => !isPending(), "the page to settle"),
    see: (text) => until(() => document.body.innerText.includes(text), text),
    placeOf: async (name) => placeIn(await find(name), 0.5, 0.5),
    placeIn: (selector, across, down) => placeIn(all(selector)[0], across, down),
    focused: () => nameOf(document.activeElement),
    opacity: (selector) => until(() => getComputedStyle(all(selector)[0]).opacity < 0.5, "dimming"),
    attributes: (selector, name) => all(selector).map((one) => one.getAttribute(name)),
    async selectText(name) {
      const field = await find(name);
      field.focus();
      field.select();
    },
    async choose(name, text) {
      const menu = await find(name);
      enter(menu, [...menu.options].find((option) => option.text === text).value);
    },
    async valueOf(name) {
      const control = all(CONTROLS).find((one) => nameOf(one) === name);
      if (control?.type === "checkbox") return control.checked;
      return control?.selectedOptions?.[0].text ?? control?.value;
    },
    async link() {
      navigator.clipboard.writeText = async () => {};
      (lookFor("Copy link") ?? lookFor("Copied")).click();
      return location.hash;
    },
    open: (link) => void (location.hash = link),
    back: () => history.back(),
    hold: (...questions) => void (holds = (question) => questions.includes(question)),
    async release(fails = false) {
      await until(() => held.length, "a request");
      holds = () => false;
      for (const letGo of held.splice(0).reverse()) await letGo(fails);
      await pause();
    },
    async downloaded() {
      await until(() => saved.length || wasRefused(), "a download");
      return saved.length ? saved.pop().text() : null;
    },
    /** A drawer holds settings, and opening it changes none. */
    openDrawer: (name) => lookFor(name).ariaExpanded === "true" || lookFor(name).click(),
    /** Each line of the card's editor, as its column, its text and chips, and its points. */
    editedLines: () =>
      all(".editor li:has(.members)").map((line) => [
        line.closest(".question").querySelector("h3").textContent,
        [...line.querySelectorAll(".members > :is(span, .chip)")].map((one) => one.textContent),
        line.querySelector(":scope > input").valueAsNumber,
      ]),
    startWalk(...settings) {
      holds = () => true;
      walk = walker(...settings);
    },
    walk: (...settings) => walk(...settings),
    /** What a walk's model is checked against. */
    screen: () => ({
      values: Object.fromEntries(
        all("main :is(select, [type=number], [type=text])")
          .reverse()
          .map((one) => [nameOf(one), one.value]),
      ),
      pressed: texts("[role=group] > [aria-pressed=true]"),
      ticked: all("main :checked:not(option)").map(nameOf),
      dimmed: all(".result.stale:not(.score), .unusable:not(.refusal *)").length > 0,
    }),
  };
})();
