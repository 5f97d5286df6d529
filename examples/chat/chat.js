// An ordinary stompjs client, which knows nothing of Leveret.
import { Client } from '@stomp/stompjs';

const ROOM = '/topic/chat.lobby';

export function joinChat(brokerURL, name, pane) {
  const [heading, status, lines, form] = ['h2', 'output', 'ol', 'form'].map((tag) => pane.querySelector(tag));
  heading.textContent = name;

  function showStatus(isOnline) {
    status.value = isOnline ? 'online' : 'reconnecting…';
    form.querySelector('button').disabled = !isOnline;
  }

  function showMessage({ body }) {
    const { from, text } = JSON.parse(body);
    lines.append(Object.assign(document.createElement('li'), { textContent: `${from}: ${text}` }));
    lines.scrollTop = lines.scrollHeight;
  }

  const client = new Client({
    brokerURL,
    reconnectDelay: 1000,
    onConnect() {
      client.subscribe(ROOM, showMessage);
      showStatus(true);
    },
    onWebSocketClose: () => showStatus(false),
  });
  client.activate();

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    client.publish({ destination: ROOM, body: JSON.stringify({ from: name, text: form.elements.text.value }) });
    form.reset();
  });
}
