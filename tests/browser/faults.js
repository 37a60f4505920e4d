// Returns what is wrong with the page as it is laid out, one line a fault. Each starts with its kind.
() => {
  const faults = new Set();
  const root = document.documentElement;
  const report = (kind, text) => faults.add(`${kind}: ${text.trim().slice(0, 70)}`);

  if (root.scrollWidth > root.clientWidth) report("overflow", `the page is ${root.scrollWidth} px wide`);

  for (const element of document.querySelectorAll("body *, script")) {
    const active = element.matches("script, img, iframe, object, embed, a, link, style, form, injected");
    if (active || element.getAttributeNames().some((name) => /^(on|src$|href$)/.test(name))) {
      report("markup", element.outerHTML);
    }
  }
  if (window.injected) report("markup", "a script ran");

  // A mixed colour comes as color(srgb r g b), from 0 to 1.
  const channels = (colour) =>
    colour.match(/[\d.]+/g).map((c, at) => c * (at < 3 && colour.startsWith("color(") ? 255 : 1));
  const luminance = (colour) => {
    const [r, g, b] = channels(colour).map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const backdrop = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? backdrop(element.parentElement) : colour;
  };
  const contrast = (colour, element) => {
    const pair = [luminance(colour) + 0.05, luminance(backdrop(element)) + 0.05];
    return Math.max(...pair) / Math.min(...pair);
  };
  const within = (inner, outer) =>
    inner.left >= outer.left - 1 && inner.right <= outer.right + 1 &&
    inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;

  for (const line of document.querySelectorAll("polyline")) {
    if (contrast(getComputedStyle(line).stroke, line) < 3) report("contrast", line.outerHTML);
  }
  for (const shape of document.querySelectorAll(".plot polyline, .plot .dot, .lane i")) {
    const card = shape.closest(".card").getBoundingClientRect();
    if (shape.checkVisibility() && !within(shape.getBoundingClientRect(), card)) report("clipped", shape.outerHTML);
  }

  const boxes = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    if (!node.data.trim() || !element.checkVisibility() || element.matches("title")) continue;
    const style = getComputedStyle(element);
    if (contrast(style.color, element) < 4.5) report("contrast", node.data);
    if (parseFloat(style.fontSize) < 12) report("small", node.data);

    // A confusion matrix of many classes cannot fit a phone, so it scrolls.
    const last = element.closest(".confusion.wide table")?.parentElement ?? root;
    const frames = last === root ? [root.getBoundingClientRect()] : [];
    for (let outer = element; outer !== last; outer = outer.parentElement) {
      if (outer.matches(".card, td, th") || getComputedStyle(outer).overflow !== "visible") {
        frames.push(outer.getBoundingClientRect());
      }
    }
    const range = document.createRange();
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].filter((box) => box.width > 0);
    if (lines.length > 1 && /^[\d.,]+$/.test(node.data) && node.data.length < 12) report("split", node.data);
    for (const box of lines) {
      if (!frames.every((frame) => within(box, frame))) report("clipped", node.data);
      boxes.push({ node, box });
    }
  }

  boxes.sort((a, b) => a.box.top - b.box.top);
  boxes.forEach((a, index) => {
    for (let next = index + 1; next < boxes.length && boxes[next].box.top < a.box.bottom - 2; ++next) {
      const b = boxes[next];
      const shared = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
      if (a.node !== b.node && shared > 1) report("overlap", `${a.node.data} | ${b.node.data}`);
    }
  });
  return [...faults];
}
