# nextlabel with Label Studio. See docs/how-to/label-studio.md.
name: nextlabel
include: [compose.yaml]

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports: ["${LABEL_STUDIO_PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: ["label-studio:/label-studio/data"]
    environment:
      COLLECT_ANALYTICS: "false"

  # It starts only when it is named, since its token is made in Label Studio first.
  bridge:
    profiles: [bridge]
    build: ..
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck: { disable: true } # it serves no HTTP
    depends_on: [api, label-studio]
    command: [connect, label-studio, --url, "http://label-studio:8080", --project, "${LABEL_STUDIO_PROJECT:-1}"]
    environment:
      NEXTLABEL_URL: http://api:8000
      NEXTLABEL_KEY: "${NEXTLABEL_ADMIN_KEY:-}"
      LABEL_STUDIO_API_KEY: "${LABEL_STUDIO_API_KEY:-}"

volumes:
  label-studio:
