// Questions about the photos that ship in the package.

export const examples = [
  { photo: "jockey.jpg", mode: "find", text: "the man on the horse" },
  { photo: "pilots.jpg", mode: "find", text: "the man in the middle" },
  { photo: "soccer.jpg", mode: "find", text: "the player in the blue shirt" },
  { photo: "taxis.jpg", mode: "find", text: "taxis" },
  { photo: "baby-bear.jpg", mode: "ground", text: "A child sits next to a teddy bear." },
  { photo: "dog-human.jpg", mode: "ground", text: "A woman hugs a dog." },
];
