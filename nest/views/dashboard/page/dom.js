// Building and updating elements. A string only ever becomes a text node, so markup in it stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy allows a style to be set as a property, but not as an attribute.
    if (name === "style") element.style.cssText = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

// h("p.muted", {title: "…"}, "text", child, [more]). The attributes may be left out.
// So are falsy children, and attributes that are false.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, attributes, rest);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// An element whose content is built once for each `version`, however often the page is drawn.
export function once(selector, version, build) {
  return Object.assign(h(selector, { "data-once": version }), { build });
}

// Change only what differs, so that focus, selection, typing and scrolling survive an update.
export function patch(parent, children) {
  merge(parent, children.flat().filter(Boolean));
  for (const empty of parent.querySelectorAll("[data-once]:empty")) fill(empty, {}, empty.build());
}

// An element with a `data-key` only ever becomes one with the same key: a button never turns into another request's.
const keyOf = (node) => node?.dataset?.key ?? node?.dataset?.once;

function merge(parent, wanted) {
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.children]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  wanted.forEach((fresh, index) => {
    const rest = [...parent.childNodes].slice(index);
    const at = rest.findIndex((old) => keyOf(old) === keyOf(fresh));
    const old = keyOf(fresh) || at === 0 ? rest[at] : undefined;
    if (!old) return parent.insertBefore(fresh, rest[0] ?? null);
    for (const passed of rest.slice(0, at)) passed.remove();
    if (fresh.dataset?.once || old.isEqualNode(fresh)) return;
    if (fresh.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else mergeElement(old, fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function mergeElement(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  fill(old, Object.fromEntries([...fresh.attributes].map(({ name, value }) => [name, value])), []);
  merge(old, [...fresh.childNodes]);
}
