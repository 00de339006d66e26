// With everything unfolded: what sticks out of its box or the window, and each word on two lines.
() => {
  document.querySelectorAll("details").forEach((each) => (each.open = true));
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("overflow: the page");
  const sticksOut = (box, frame) => box.left < frame.left - 1 || box.right > frame.right + 1;

  for (const element of document.querySelectorAll("table, pre, input, svg text, svg circle")) {
    const box = element.getBoundingClientRect();
    if (box.width && sticksOut(box, element.closest("section").getBoundingClientRect())) {
      faults.push(`overflow: ${element.tagName}`);
    }
  }

  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const parent = node.parentElement;
    const frame = parent.closest("td, th, dd, pre, .tile, section, body").getBoundingClientRect();
    // Running Chinese text may wrap anywhere. A name in Chinese is one word.
    const isName = parent.closest("b, th, .word");
    const words = isName ? /[\p{L}\p{N}]+/gu : /\d[\d.,]*\d|\p{sc=Han}|[[\p{L}\p{N}]--\p{sc=Han}]+/gv;
    for (const word of node.data.matchAll(words)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()].filter((box) => box.width);
      if (boxes.some((box) => box.top >= boxes[0].top + boxes[0].height / 2)) {
        faults.push(`broken: ${word[0]}`);
      }
      if (boxes.some((box) => sticksOut(box, frame))) faults.push(`overflow: ${word[0]}`);
    }
  }
  return faults;
}
