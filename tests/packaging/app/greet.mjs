/** Logs in over STOMP, and resolves with the command of the answer. */
export function greet(url) {
  const socket = new WebSocket(url, 'v12.stomp');
  socket.onopen = () => socket.send('CONNECT\naccept-version:1.2\n\n\0');
  return new Promise((resolve, reject) => {
    socket.onmessage = ({ data }) => resolve(data.split('\n')[0]);
    socket.onclose = ({ code }) => reject(new Error(`closed with ${code}`));
  });
}
