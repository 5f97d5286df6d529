/** What came of the user's last action. Its words are asked for when they are shown, so that they follow the language. */
export const notice = $state<{ words?: () => string }>({});
