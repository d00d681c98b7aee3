requests:
  shop.test/: shop/a:http
  shop.test/admin: "503"
  shop.test//admin: "503"
  shop.test/x/../admin/: "503"
  shop.test/%61dmin: "503"
  shop.test/admin?x=1: "503"
problems:
  shop/admin: [ProtectionNotEnforced]
  shop/open: [NoEffect]
