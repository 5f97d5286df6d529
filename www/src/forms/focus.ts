import type { Attachment } from 'svelte/attachments';

const isUsable = (element: HTMLElement | null | undefined): element is HTMLElement =>
  Boolean(element?.isConnected && !element.matches(':disabled'));

/**
 * A browser drops the focus to the body when the element that has it is removed or disabled. This takes it to the panel
 * that the element was in, or back to what opened that panel, or else to the element that `home` selects.
 */
export function keepFocus(home: string): Attachment<HTMLElement> {
  return (root) => {
    let focused: HTMLElement | undefined;
    let panel: HTMLElement | null = null;
    let opener: HTMLElement | undefined;

    function onFocus({ target }: FocusEvent): void {
      focused = target as HTMLElement;
      panel = focused.closest('section[tabindex], dialog');
      // Going back to a text field would raise a phone's keyboard.
      if (!focused.closest('.inspector, dialog')) opener = focused.matches('input, textarea') ? undefined : focused;
    }

    const observer = new MutationObserver(() => {
      const isAdrift = document.activeElement === document.body || document.activeElement === focused;
      if (!focused || isUsable(focused) || !isAdrift) return;
      [panel, opener, root.querySelector<HTMLElement>(home)].find(isUsable)?.focus({ preventScroll: true });
    });
    observer.observe(root, { childList: true, subtree: true, attributeFilter: ['disabled'] });
    root.addEventListener('focusin', onFocus);
    return () => {
      observer.disconnect();
      root.removeEventListener('focusin', onFocus);
    };
  };
}
