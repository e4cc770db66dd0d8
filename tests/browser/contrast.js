// For each piece of text on the page, its contrast with what is behind it, by WCAG 2's formula.
() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminanceAfter = (colours) => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const backgrounds = (it) => (it ? [...backgrounds(it.parentElement), getComputedStyle(it).backgroundColor] : []);
  const hasText = (it) => [...it.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return [...document.querySelectorAll("body :not(script)")].filter(hasText).map((it) => {
    const [behind, text] = [luminanceAfter(backgrounds(it)), luminanceAfter([getComputedStyle(it).color])];
    const contrast = (Math.max(behind, text) + 0.05) / (Math.min(behind, text) + 0.05);
    return { text: it.textContent, contrast, isOnDark: behind < text };
  });
};
