export interface Broadcast<Out> {
  /** Once it is closed, this does nothing. */
  post(data: Out): void;
  close(): void;
}

/**
 * A `BroadcastChannel` that is frozen with its tab. Chromium goes on running the listeners of a plain one when all else
 * has stopped, so the tab would seem well. It does stop those of a `MessageChannel`, so each message waits for one.
 */
export function openBroadcast<Out, In>(name: string, receive: (data: In) => void): Broadcast<Out> {
  const channel = new BroadcastChannel(name);
  const { port1, port2 } = new MessageChannel();
  const arrived: In[] = [];
  let isOpen = true;
  channel.onmessage = ({ data }) => {
    arrived.push(data);
    port2.postMessage(undefined);
  };
  port1.onmessage = () => {
    // A tab that was in the debugger may have missed a turn.
    if (arrived.length > 1) port2.postMessage(undefined);
    if (isOpen && arrived.length > 0) receive(arrived.shift() as In);
  };
  return {
    post(data) {
      if (isOpen) channel.postMessage(data);
    },
    close() {
      isOpen = false;
      channel.close();
      port1.close();
    },
  };
}
