import './python.js';
