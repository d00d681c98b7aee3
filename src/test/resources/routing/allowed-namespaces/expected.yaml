requests:
  shop.test/: shop/a:http
  team.test/: "404"
problems:
  team/web: [NamespaceNotAllowed]
