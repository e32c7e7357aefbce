// Tells jco's bundler that the host supplies this import.
export default { external: [/^tenon:policy\//] };
