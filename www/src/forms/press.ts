// A field is committed when it loses the focus, which happens as the mouse goes down on something else. If the page
// changed then, the button would come up on another element and the click would be lost.

let isPressed = false;
let waiting: (() => void)[] = [];

function release(): void {
  const actions = waiting;
  [isPressed, waiting] = [false, []];
  for (const action of actions) action();
}

// A field or a menu has all that it needs of a press at once, and an open menu hides the button's release.
addEventListener(
  'mousedown',
  ({ target }) => (isPressed = !(target as Element).closest('input:not([type=checkbox]), select, textarea')),
  true,
);
addEventListener('click', release, true);
// A drag ends with no click.
addEventListener('mouseup', () => setTimeout(release), true);
addEventListener('keydown', release, true);

/** Runs `action` now or, if the mouse is down, just before the click's own handlers. */
export function afterPress(action: () => void): void {
  if (isPressed) waiting.push(action);
  else action();
}
