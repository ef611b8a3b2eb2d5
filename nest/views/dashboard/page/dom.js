// Building and updating elements. A string only ever becomes a text node, so markup in it stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy allows a style to be set as a property, but not as an attribute.
    if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

// h("p.muted", {title: "…"}, "text", child, [more]). The attributes may be left out. Falsy children are.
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

// Change only what differs, so that focus, selection and scrolling survive an update.
export function patch(parent, children) {
  const wanted = children.filter(Boolean);
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (fresh.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else patchElement(old, fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patchElement(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  fill(old, Object.fromEntries([...fresh.attributes].map(({ name, value }) => [name, value])), []);
  patch(old, [...fresh.childNodes]);
}
