const BODIES = { "multipart/form-data": "A file", "application/json": "JSON" };

// Adds to an operation's heading the least role that it needs.
const withRole = (Path, { React }) => (props) => {
  const role = props.operationProps.getIn(["op", "x-role"]) ?? "no key";
  const badge = React.createElement("span", { className: "role" }, role);
  return React.createElement(React.Fragment, null, React.createElement(Path, props), badge);
};

// Shows the choice between a file and JSON as buttons, where a drop-down would hide one of them.
const withButtons = (DropDown, { React }) => (props) => {
  const types = [...props.contentTypes];
  if (!types.includes("multipart/form-data")) return React.createElement(DropDown, props);
  const buttons = types.map((type) => {
    const pressed = type === props.value;
    const onClick = () => pressed || props.onChange(type);
    const attributes = { key: type, className: "btn", "aria-pressed": pressed, onClick };
    return React.createElement("button", attributes, BODIES[type]);
  });
  // The drop-down stays, unseen, because it makes the first choice.
  const dropDown = React.createElement(DropDown, props);
  return React.createElement("div", { className: "bodies" }, buttons, dropDown);
};

SwaggerUIBundle({
  dom_id: "#reference",
  spec: JSON.parse(document.getElementById("spec").textContent),
  deepLinking: true,
  tryItOutEnabled: location.search === "?try",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  plugins: [{ wrapComponents: { OperationSummaryPath: withRole, contentType: withButtons } }],
});
