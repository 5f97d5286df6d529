// What a browser bundle gets for `leveret/node`. The names are there so that the bundler gets as far as the error.
function refuse(): never {
  throw new Error(
    "'leveret/node' needs Node. In a browser, import intercept, createWebSocket and shovel from 'leveret/web'",
  );
}

export { refuse as intercept, refuse as listen, refuse as shovel };

refuse();
