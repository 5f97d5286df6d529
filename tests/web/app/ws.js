// As stompjs's own guide for Node has it.
import { WebSocket } from 'ws';

Object.assign(globalThis, { WebSocket });
