import './paho.js';
